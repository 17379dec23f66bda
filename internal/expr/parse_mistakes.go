package expr

import (
	"fmt"
	"strings"
)

// maxExcerpt is how many characters of source a message repeats.
const maxExcerpt = 120

// excerpt returns source on one line, shortened for a message.
func excerpt(source string) string {
	line := []rune(strings.ReplaceAll(source, "\n", " "))
	if len(line) > maxExcerpt {
		return string(line[:maxExcerpt]) + "…"
	}
	return string(line)
}

// foreignOperators are the words that other languages put after a value.
var foreignOperators = map[string]string{
	"is":      "write == null or != null",
	"like":    `write contains, startsWith, endsWith or matches "pattern"`,
	"ilike":   `write lower(A) contains "text"`,
	"between": "write A >= Low and A <= High",
	"mod":     "write %",
	"div":     "write floor(A / B)",
	"xor":     "write !=",
	"equals":  "write ==",
	"then":    "write if(condition, a, b)",
	"if":      "write if(condition, a, b)",
	"filter":  "write count() where CONDITION",
}

func (p *parser) startsValue() bool { return p.token.kind != tokenEnd && p.token.kind != tokenSymbol }

// checkOperator joins "not in" into one token, and refuses SQL's ways with both words.
func (p *parser) checkOperator(op token) token {
	if op.is("not") {
		switch {
		case p.token.is("in"):
			op.text, op.end = "not in", p.next().end
		case p.token.kind == tokenName:
			p.unexpectedAfterValue("in")
		default:
			p.fail(op.span, "not goes before the whole condition", "write not (A contains B), or A != B")
		}
	}
	if (op.is("in") || op.is("not in")) && p.token.is("(") {
		// A list in parentheses, such as (Tags ?? []), starts with no literal.
		ahead := p.lexer
		if ahead.next(); ahead.token.kind == tokenString || ahead.token.kind == tokenNumber {
			p.fail(p.token.span, "a list stands in square brackets", `write A in ["x", "y"]`)
		}
	}
	return op
}

// checkName refuses a name that begins a form of another language.
func (p *parser) checkName(name token) {
	if name.kind != tokenName {
		return
	}
	switch word := strings.ToLower(name.text); {
	case word == "not" && (p.startsValue() || p.token.is("(")):
		p.fail(name.span, "keywords are case-sensitive", "write not")
	case (word == "case" || word == "if") && p.startsValue():
		p.fail(name.span, "a choice is written as a function", "write if(condition, a, b)")
	case word == "distinct" && p.startsValue():
		p.fail(name.span, "distinct is an aggregate of its own", "write distinct(A) to count the different values")
	case word == "count" && p.token.is("("):
		ahead := p.lexer
		if ahead.next(); ahead.token.is("*") {
			p.fail(ahead.token.span, "count takes no *", "write count()")
		}
	}
}

// missingValue reports t, which stands where a value should.
func (p *parser) missingValue(t token) {
	before := strings.TrimSpace(p.source[:t.start])
	switch {
	case strings.HasSuffix(before, "%"):
		p.fail(t.span, "% gives a remainder, and needs a value after it", "write a percentage as a fraction: 0.15 for 15%")
	case t.kind == tokenEnd:
		p.fail(t.span, "the expression ends where a value should follow", "")
	case isKeyword(t.text) && p.token.is("("):
		p.fail(t.span, t.text+" is an operator, not a function", "write A "+t.text+" B")
	case isKeyword(t.text):
		p.fail(t.span, "expected a value, but found the keyword "+t.text, "write `"+t.text+"` in backquotes if it names a field")
	default:
		p.fail(t.span, "expected a value, but found "+t.text, "")
	}
}

// unexpectedAfterValue reports the token in hand, which stands where wanted should.
func (p *parser) unexpectedAfterValue(wanted string) {
	t := p.token
	text := excerpt(p.source[t.start:t.end])
	message, fix := fmt.Sprintf("expected %s, but found %s", wanted, text), ""
	switch foreign := foreignOperators[strings.ToLower(text)]; {
	case t.is("where"):
		message, fix = "where can only follow a whole aggregate", "write sum(A) where CONDITION under aggregate; elsewhere use and or if"
	case t.is("["):
		message, fix = "values cannot be indexed", "write A.Name for a field, or A contains B for a list"
	case t.is(")"), t.is("]"):
		fix = "check that the brackets pair up"
	case t.is(","):
		fix = "write numbers as 1000.5, and a list in square brackets"
	case t.kind == tokenString && t.start > 0 && p.source[t.start-1] == text[0]:
		fix = `write \` + text[:1] + " for a quote inside a string"
	case t.kind != tokenName:
	case foreign != "":
		message, fix = text+" is not an operator", foreign
	case keywordLike(text) != "":
		message, fix = "keywords are case-sensitive", "write "+keywordLike(text)
	default:
		fix = "put text in quotes, and a name with spaces in `backquotes`"
	}
	p.fail(t.span, message, fix)
}
