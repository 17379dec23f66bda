package demo

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"
)

// The systems that send.
const (
	cardProcessor = "card-processor"
	coreBanking   = "core-banking"
	branches      = "branch-network"
	mobileApp     = "mobile-app"
	callCentre    = "call-centre"
)

// The payloads of the bank's events.
type (
	header struct {
		ID         string
		Time       time.Time
		CustomerID string
	}
	transaction struct {
		header
		Amount   json.Number
		Currency string
	}
	payment struct {
		transaction
		CardID, CardNumber, Entry string
		Approved                  bool
		Merchant, Category        string
		City                      string  `json:",omitempty"`
		Latitude, Longitude       float64 `json:",omitempty"`
	}
	deposit struct {
		transaction
		Branch string
	}
	transfer struct {
		transaction
		Direction, IBAN, Purpose string
	}
	order struct {
		header
		Reason  string
		Express bool
	}
	address struct {
		header
		Postcode, City, Country string
	}
	detail struct {
		header
		Detail, NewValue string
	}
)

// Each of these methods plans one event. Those that return its payload let a story change it before it is sent.

func (t *Traffic) pay(c *customer, at time.Time, m merchant, where place, euros float64) *payment {
	p := &payment{
		transaction: t.transaction(c, at, euros), CardID: c.cardID, CardNumber: c.cardNumber,
		Entry: "online", Approved: true, Merchant: m.name, Category: m.category,
	}
	if !m.online {
		p.Entry, p.City, p.Latitude, p.Longitude = "contactless", where.city, where.latitude, where.longitude
		if euros > 50 {
			p.Entry = "chip"
		}
	}
	t.plan(at, cardProcessor, "cards:Payment", p)
	return p
}

func (t *Traffic) deposit(c *customer, at time.Time, branch int, euros float64) *deposit {
	d := &deposit{t.transaction(c, at, math.Round(euros/10)*10), fmt.Sprint(c.home.city, " ", branch)}
	t.plan(at, branches, "core:CashDeposit", d)
	return d
}

func (t *Traffic) transfer(c *customer, at time.Time, direction, purpose string, euros float64) *transfer {
	iban := fmt.Sprintf("DE00%018d", t.random.Int64N(1e18)) // No real account has the check digits 00.
	r := &transfer{t.transaction(c, at, euros), direction, iban, purpose}
	t.plan(at, coreBanking, "core:Transfer", r)
	return r
}

func (t *Traffic) orderCard(c *customer, at time.Time, reason string, express bool) {
	t.plan(at, cardProcessor, "cards:CardOrdered", order{t.header(c, at), reason, express})
}

func (t *Traffic) move(c *customer, at time.Time, source string, to place) {
	t.plan(at, source, "crm:AddressChange", address{t.header(c, at), to.postcode, to.city, "DE"})
}

func (t *Traffic) changeProfile(c *customer, at time.Time, source, what, value string) {
	t.plan(at, source, "crm:ProfileChange", detail{t.header(c, at), what, value})
}

func (t *Traffic) endVisit(c *customer, at time.Time, source string) {
	t.plan(at, source, "crm:VisitEnded", t.header(c, at))
}

func (t *Traffic) transaction(c *customer, at time.Time, euros float64) transaction {
	return transaction{t.header(c, at), json.Number(strconv.FormatFloat(euros, 'f', 2, 64)), "EUR"}
}

// ordinary plans something that an honest customer does.
func (t *Traffic) ordinary(c *customer, at time.Time) {
	switch n := t.random.IntN(1000); {
	case n < 860:
		t.shop(c, at).Approved = n >= 20
	case n < 940:
		t.transfer(c, at, "out", pick(t, []string{"Rent", "Electricity", "Insurance", "Invoice", "Savings"}), t.around(180*c.means))
	case n < 975:
		t.transfer(c, at, "in", pick(t, []string{"Salary", "Refund", "Invoice"}), t.around(900*c.means))
	case n < 997:
		t.deposit(c, at, 1, t.around(350*c.means))
	default:
		t.orderCard(c, at, pick(t, []string{"lost", "damaged", "additional"}), false)
	}
}

func (t *Traffic) shop(c *customer, at time.Time) *payment {
	m := pick(t, everydayMerchants)
	return t.pay(c, at, m, c.home, max(2.5, t.around(m.typical*c.means)))
}

// around draws an amount whose median is typical, with a long tail above it.
func (t *Traffic) around(typical float64) float64 {
	return typical * math.Exp(0.4*t.random.NormFloat64())
}

func (t *Traffic) timeOfDay(midnight time.Time) time.Time {
	hour := t.weighted(len(hourRhythm), func(i int) float64 { return hourRhythm[i] })
	return midnight.Add(time.Duration((float64(hour) + t.random.Float64()) * float64(time.Hour)))
}
