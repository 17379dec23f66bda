package demo

import "time"

// A story is a few events of one customer that end in an alert, or in work for an operator.
type story struct {
	tell   func(*scene)
	perDay float64
	// charity casts one, whose case has no queue and so fails.
	charity bool
}

// stories are in the order in which live traffic opens with them.
var stories = []story{
	{tell: cardTesting, perDay: 1.3},
	{tell: takeover, perDay: 0.5},
	{tell: justUnder, perDay: 0.5},
	{tell: newLife, perDay: 1.5},
	{tell: clonedCard, perDay: 0.9},
	{tell: spree, perDay: 1.2},
	{tell: faultyEvent, perDay: 0.3},
	{tell: repeatedEvent, perDay: 2},
	{tell: lateDeposit, perDay: 0.5},
	{tell: clonedCard, perDay: 0.05, charity: true},
	{tell: mule, perDay: 0.4},
	{tell: severalBranches, perDay: 0.2},
	{tell: unfinishedVisit, perDay: 0.05},
	{tell: unknownCustomer, perDay: 0.05},
}

func (t *Traffic) drawStory() story {
	return stories[t.weighted(len(stories), func(i int) float64 { return stories[i].perDay })]
}

// cast takes the next customer who fits and moves them to the back, so that stories seldom meet.
func (t *Traffic) cast(s story, from []*customer) *customer {
	for i, c := range from {
		if (c.segment == "charity") == s.charity {
			copy(from[i:], from[i+1:])
			from[len(from)-1] = c
			return c
		}
	}
	return from[0]
}

// A scene is one telling of a story.
type scene struct {
	*Traffic
	who  *customer
	now  time.Time
	live bool
}

// after moves the scene on by about d. Nobody watches for days, so live a day takes about 8 seconds.
func (s *scene) after(d time.Duration) time.Time {
	if s.live {
		d = 2*time.Second + d/14_400
	}
	s.now = s.now.Add(time.Duration(float64(d) * s.between(0.95, 1.05)))
	return s.now
}

func cardTesting(s *scene) {
	for i := range 6 + s.random.IntN(4) {
		m := testedMerchants[i%len(testedMerchants)]
		s.pay(s.who, s.after(20*time.Second), m, place{}, s.between(0.5, 2)).Approved = s.random.IntN(3) == 0
	}
}

func takeover(s *scene) {
	s.move(s.who, s.now, callCentre, pick(s.Traffic, newHomes))
	s.endVisit(s.who, s.after(4*time.Minute), callCentre)
	s.orderCard(s.who, s.after(3*time.Hour), "lost", s.random.IntN(3) > 0)
	s.transfer(s.who, s.after(3*day), "out", "Private", s.between(2500, 9000))
}

func justUnder(s *scene) {
	for range 3 {
		s.deposit(s.who, s.now, 1, s.between(8600, 9950))
		s.after(day)
	}
}

func severalBranches(s *scene) {
	for branch := range 3 {
		s.deposit(s.who, s.after(70*time.Minute), branch+1, s.between(3500, 6000))
	}
}

// newLife is an honest move, with a new job.
func newLife(s *scene) {
	source := pick(s.Traffic, []string{mobileApp, mobileApp, branches})
	s.move(s.who, s.now, source, pick(s.Traffic, newHomes))
	s.changeProfile(s.who, s.after(2*time.Minute), source, "occupation", pick(s.Traffic, []string{"engineer", "teacher", "self-employed", "art dealer"}))
	if s.random.IntN(2) == 0 {
		s.changeProfile(s.who, s.after(time.Minute), source, "income", pick(s.Traffic, []string{"30,000 to 60,000", "60,000 to 100,000", "over 100,000"}))
	}
	s.endVisit(s.who, s.after(3*time.Minute), source)
	confirmed := s.after(day)
	s.plan(confirmed, branches, "crm:AddressConfirmed", s.header(s.who, confirmed))
}

// unfinishedVisit leaves a bundle open.
func unfinishedVisit(s *scene) {
	s.changeProfile(s.who, s.now, mobileApp, "tax residence", "CH")
	s.changeProfile(s.who, s.after(time.Minute), mobileApp, "income", "over 100,000")
}

func clonedCard(s *scene) {
	s.pay(s.who, s.now, everydayMerchants[0], s.who.home, s.around(24))
	s.pay(s.who, s.after(40*time.Minute), merchant{name: "Duty Free", category: "retail"}, pick(s.Traffic, farAway), s.around(120))
}

func spree(s *scene) {
	for range 4 {
		m := pick(s.Traffic, dearMerchants)
		s.pay(s.who, s.after(4*time.Hour), m, place{}, s.around(m.typical*s.who.means))
	}
}

func mule(s *scene) {
	euros := s.between(3500, 9000)
	s.transfer(s.who, s.now, "in", "Invoice", euros)
	s.transfer(s.who, s.after(4*time.Minute), "out", "Family", 0.5*euros)
	s.transfer(s.who, s.after(3*time.Minute), "out", "Loan", 0.45*euros)
}

// faultyEvent is rejected, for a cause that an operator can see how to correct.
func faultyEvent(s *scene) {
	switch s.random.IntN(3) {
	case 0:
		s.transfer(s.who, s.now, "out", "Invoice", -s.around(180))
	case 1:
		s.shop(s.who, s.now).Currency = "Euro"
	default:
		s.move(s.who, s.now, branches, place{city: "Dresden", postcode: "1067"}) // A spreadsheet has dropped the zero.
	}
}

// unknownCustomer is so new that the table lacks them, and enrichment fails.
func unknownCustomer(s *scene) {
	s.transfer(s.who, s.now, "in", "Opening balance", s.around(500)).CustomerID = "C2" + s.who.id[2:]
}

func repeatedEvent(s *scene) {
	p := s.shop(s.who, s.now)
	s.plan(s.after(30*time.Second), cardProcessor, "cards:Payment", p)
}

// lateDeposit comes from a branch that was offline, after its day has closed.
func lateDeposit(s *scene) {
	d := s.deposit(s.who, s.now, 2, s.around(600))
	d.Time = d.Time.Add(-2 * day)
}
