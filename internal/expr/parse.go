package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
)

// MaxDepth is how deeply operations may nest. Each operator in a chain is a level.
const MaxDepth = 256

// How tightly operators bind, from the loosest.
const (
	bindOr = iota + 1
	bindAnd
	bindNot
	bindCompare
	bindFallback
	bindSum
	bindProduct
	bindSign
)

var binding = map[string]int{
	"or": bindOr, "and": bindAnd,
	"==": bindCompare, "!=": bindCompare, "<": bindCompare, "<=": bindCompare, ">": bindCompare, ">=": bindCompare,
	"in": bindCompare, "not": bindCompare, // As the start of "not in".
	"contains": bindCompare, "startsWith": bindCompare, "endsWith": bindCompare, "matches": bindCompare,
	"??": bindFallback, "+": bindSum, "-": bindSum, "*": bindProduct, "/": bindProduct, "%": bindProduct,
}

var keywords = strings.Fields("and or not in contains startsWith endsWith matches where true false null")

// Keywords returns the words that are no names.
func Keywords() []string { return slices.Clone(keywords) }

func isKeyword(word string) bool { return slices.Contains(keywords, word) }

// keywordLike returns the keyword that word is in any letter case, or "".
func keywordLike(word string) string {
	for _, k := range keywords {
		if strings.EqualFold(k, word) {
			return k
		}
	}
	return ""
}

type nodeKind uint8

const (
	nodeLiteral nodeKind = iota
	nodeName
	nodeMember
	nodeCall
	nodeList
	nodePrefix
	nodeInfix
)

type node struct {
	span
	kind     nodeKind
	token    token // The name or the operator.
	value    event.Value
	operands []*node
	height   int
}

type parser struct {
	lexer
	depth int
}

// parse reads all of source. An aggregate may end in a where clause.
func parse(source string, aggregate bool) (root, where *node, mistakes []Mistake) {
	p := parser{source: source}
	if strings.TrimSpace(source) == "" {
		p.fail(span{0, len(source)}, "the expression is empty", "")
	}
	p.next()
	root = p.expression(bindOr)
	if aggregate && p.accept("where") {
		where = p.expression(bindOr)
	}
	if p.token.kind != tokenEnd {
		p.unexpectedAfterValue("an operator")
	}
	return root, where, p.mistakes
}

func (p *parser) accept(symbol string) bool {
	found := p.token.is(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) node(kind nodeKind, at span, t token, operands ...*node) *node {
	n := &node{span: at, kind: kind, token: t, operands: operands}
	for _, operand := range operands {
		n.height = max(n.height, operand.height+1)
	}
	p.checkDepth(n.height, t.span)
	return n
}

func (p *parser) checkDepth(depth int, at span) {
	if depth > MaxDepth {
		p.fail(at, fmt.Sprintf("the expression is more than %d operations deep", MaxDepth),
			"name its parts in a let step, or test many values with in [...]")
	}
}

// expression reads operators that bind at least that tightly.
func (p *parser) expression(loosest int) *node {
	p.depth++
	defer func() { p.depth-- }()
	p.checkDepth(p.depth, p.token.span)
	left, compared := p.prefix(loosest), false
	for p.token.kind == tokenSymbol && binding[p.token.text] >= loosest {
		op := p.next()
		bind := binding[op.text]
		if compared && bind == bindCompare {
			p.fail(op.span, "comparisons cannot be chained", "join them with and: A < B and B < C")
		}
		compared = bind == bindCompare
		op = p.checkOperator(op)
		right := p.expression(bind + 1)
		left = p.node(nodeInfix, span{left.start, right.end}, op, left, right)
	}
	return left
}

func (p *parser) prefix(loosest int) *node {
	op, bind := p.token, bindSign
	switch {
	case op.is("not") && loosest > bindNot:
		p.fail(op.span, "not needs parentheses here", "write (not A)")
	case op.is("not"):
		bind = bindNot
	case !op.is("-"):
		return p.members(p.primary())
	}
	p.next()
	if op.is("-") && p.token.kind == tokenNumber {
		// The least int has no positive twin to negate.
		digits := p.next()
		return p.members(p.number(span{op.start, digits.end}, "-", digits.text))
	}
	operand := p.expression(bind)
	return p.node(nodePrefix, span{op.start, operand.end}, op, operand)
}

func (p *parser) primary() *node {
	t := p.next()
	switch {
	case t.kind == tokenNumber:
		return p.number(t.span, "", t.text)
	case t.kind == tokenString:
		return &node{span: t.span, value: event.StringValue(t.text)}
	case t.is("true"), t.is("false"):
		return &node{span: t.span, value: event.BoolValue(t.is("true"))}
	case t.is("null"):
	case t.kind == tokenName || t.kind == tokenQuotedName:
		p.checkName(t)
		if t.kind == tokenName && p.token.is("(") {
			arguments, end := p.items(p.next(), ")")
			return p.node(nodeCall, span{t.start, end}, t, arguments...)
		}
		return p.node(nodeName, t.span, t)
	case t.is("["):
		items, end := p.items(t, "]")
		return p.node(nodeList, span{t.start, end}, t, items...)
	case t.is("("):
		inner := p.expression(bindOr)
		inner.span = span{t.start, p.close(t, ")", "an operator or )")}
		return inner
	default:
		p.missingValue(t)
	}
	return &node{span: t.span}
}

func (p *parser) members(n *node) *node {
	for p.token.is(".") {
		dot := p.next()
		name := p.next()
		switch {
		case name.kind != tokenName && name.kind != tokenQuotedName && (name.kind != tokenSymbol || !isKeyword(name.text)):
			p.fail(dot.span, "a field's name must follow the dot", "")
		case p.token.is("("):
			p.fail(name.span, "values have no methods", `write a function or an operator: lower(Name), Name contains "x"`)
		}
		n = p.node(nodeMember, span{n.start, name.end}, name, n)
	}
	return n
}

func (p *parser) items(open token, closer string) (items []*node, end int) {
	for p.token.kind != tokenEnd && !p.token.is(closer) {
		items = append(items, p.expression(bindOr))
		if !p.accept(",") {
			break
		}
	}
	return items, p.close(open, closer, "a comma or "+closer)
}

func (p *parser) close(open token, closer, wanted string) (end int) {
	switch {
	case p.token.kind == tokenEnd:
		p.fail(open.span, "this "+open.text+" is never closed", "add "+closer)
	case !p.token.is(closer):
		p.unexpectedAfterValue(wanted)
	}
	return p.next().end
}

func (p *parser) number(at span, sign, digits string) *node {
	n, text := &node{span: at}, sign+digits
	if _, err := event.ParseDuration(text + p.token.text); err == nil && p.token.kind == tokenName {
		p.bareDuration(span{at.start, p.token.end})
	}
	d, err := event.ParseDecimal(text)
	switch {
	case errors.Is(err, event.ErrNotNumber):
		p.fail(at, excerpt(text)+" is not a number", "write a number as 1000 or 0.15, and text in quotes")
	case err != nil:
		p.fail(at, "this number is not a decimal: "+err.Error(), fmt.Sprintf("write float(%q) if it need not be exact", excerpt(text)))
	case len(digits) > 1 && digits[0] == '0' && isDigit(rune(digits[1])):
		// It is a code, a part of a bare date, or what follows the comma in 1,000.
		p.fail(at, "a number cannot start with 0", "put codes and dates in quotes, and write thousands with no separator")
	}
	n.value = event.DecimalValue(d)
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		n.value = event.IntValue(i)
	}
	return n
}
