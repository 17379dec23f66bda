package starter

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/expr"
)

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})|(\pL)(\d)`)
	word      = regexp.MustCompile(`[\pL\d]+`)
	plainName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
)

// words divides "CustomerID" or "CUSTOMER_ID" into "customer" and "id".
func words(name string) []string {
	return word.FindAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1$3$5 $2$4$6")), -1)
}

func joinWords(words []string) (name string) {
	for _, w := range words {
		letters := []rune(w)
		name += string(unicode.ToUpper(letters[0])) + string(letters[1:])
	}
	return name
}

// fieldName keeps a name that can be a field's, and makes one of any other. It is none of those taken.
func fieldName(name string, place int, taken []string) string {
	if !plainName.MatchString(name) || codec.SameName(name, "") {
		if name = joinWords(words(name)); name == "" {
			name = strconv.Itoa(place)
		}
		if !plainName.MatchString(name) {
			name = "Column" + name
		}
	}
	if name == "event" || slices.ContainsFunc(expr.Keywords(), func(k string) bool { return strings.EqualFold(k, name) }) {
		name += "_" // Input still fits it.
	}
	free := name
	for n := 2; slices.ContainsFunc(taken, func(other string) bool { return codec.SameName(free, other) }); n++ {
		free = name + strconv.Itoa(n)
	}
	return free
}

// eventName makes CardPayment of card_payments_2026.csv.
func eventName(path string) string {
	base, _, _ := strings.Cut(filepath.Base(path), ".")
	name := joinWords(slices.DeleteFunc(words(base), func(w string) bool { return strings.ContainsAny(w, "0123456789") }))
	if name = plural.ReplaceAllString(name, "$1"); name == "" {
		return "Record"
	}
	return name
}

var plural = regexp.MustCompile(`([^aeisu]|[^hisx]e)s$`)

// A meaning is a pattern for a name's words, with spaces between them.
type meaning struct{ *regexp.Regexp }

func means(pattern string) meaning { return meaning{regexp.MustCompile(pattern)} }

func (m meaning) of(name string) bool { return m.MatchString(strings.Join(words(name), " ")) }

// rank is higher the earlier the first meaning that name has, and 0 if it has none.
func rank(name string, meanings []meaning) int {
	if i := slices.IndexFunc(meanings, func(m meaning) bool { return m.of(name) }); i >= 0 {
		return len(meanings) - i
	}
	return 0
}

const numbered = ` ?(id|no|nr|num|number|nummer|ref|reference|key)`

var (
	// codeName is that of digits which are not for adding up.
	codeName   = means(`(\b(id|no|nr|num|number|ref|reference|key|code|zip|postcode|phone|mobile|mcc|bin|version|ip)|nummer|(customer|user|account)id)( \d+)?$`)
	amountName = means(`\b(amount|amt|value|price|total|sum|balance|fee|cost|debit|credit|betrag|saldo|montant|importe|bedrag)\b`)
	timeName   = means(`(time|timestamp|date|datum|\b(ts|at|day|when|created|updated|epoch))\b`)
	clockName  = means(`^((event|transaction|trans|txn|tx|payment|booking|posting|local|auth) ?)?time( of day)?$|^(clock|(uhr|buchungs)?zeit|heure|hora|ora|tijd)$`)
	secretName = means(`\b(pan|iban|bban|cvv|cvc|ssn|passport|password|sort code|kontonummer)\b|\b(card|cc|account|acct|acc|konto)(` + numbered + `)?$`)

	// An id that is not one loses events as duplicates, so only a name that leaves little doubt counts.
	idNames = []meaning{
		means(`^(event|external|transaction|trans|txn|trx|tx|payment|transfer|message|msg|record)( ?(id|uuid|no|number))$`),
		means(`^(id|uuid|guid)$`),
	}
	referenceNames = []meaning{
		means(`\b(customer|cust|client|kunden?|party|member|user)(` + numbered + `)?$`),
		means(`\b(account|acct|acc|konto|card|cc|iban|pan)(` + numbered + `)?$`),
		means(`\b(payer|sender|debtor|device|merchant|terminal)(` + numbered + `| name)?$`),
	}
	timeNames = []meaning{
		means(`^((event|transaction|trans|txn|tx|payment) ?)?(time|timestamp|date ?time|ts)$`),
		means(`\b(event|transaction|trans|txn|tx|booking|booked|created|occurred)\b|^date$`),
		timeName,
	}
	otherTimeName = means(`\b(birth|dob|expiry|expires|expiration|due|opened)\b`)
	amountNames   = []meaning{
		means(`^(amount|amt|value|betrag)$|\b(billing|billed)\b.*\b(amount|amt)\b`),
		means(`\b(amount|amt|value|total|betrag|montant|importe|bedrag)\b`),
		means(`\b(price|cost|debit)\b`),
	}
)

func idRank(name string) int { return rank(name, idNames) }
