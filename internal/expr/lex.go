package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/eddy/event"
)

// span is a run of bytes in the source.
type span struct{ start, end int }

func (s span) mistake(message, fix string) Mistake {
	return Mistake{Offset: s.start, Length: s.end - s.start, Message: message, Fix: fix}
}

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenQuotedName
	tokenNumber
	tokenString
	tokenSymbol // Punctuation or a keyword.
)

type token struct {
	span
	kind tokenKind
	text string // Without quotes and escapes.
}

func (t token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

// foreignSymbols are what other languages write. Longer ones come first.
var foreignSymbols = []struct{ text, fix string }{
	{"===", "write =="},
	{"!==", "write !="},
	{"<>", "write !="},
	{"=>", "write >="},
	{"=<", "write <="},
	{"=~", `write A matches "pattern"`},
	{"&&", "write and"},
	{"||", "write or; + joins strings"},
	{"//", "write floor(A / B) to divide to a whole number; a comment starts with # in YAML"},
	{"**", "multiply instead: A * A"},
	{"?.", "write a plain dot: a field of null is null"},
	{"=", "write == to compare"},
	{"!", "write not"},
	{"&", "write and; + joins strings"},
	{"|", "write or"},
	{"^", "multiply instead: A * A"},
	{"?", "write if(condition, a, b), or A ?? B to replace null"},
	{";", "separate arguments with commas"},
	{"≠", "write !="},
	{"≤", "write <="},
	{"≥", "write >="},
}

var symbols = strings.Fields("== != <= >= ?? < > + - * / % ( ) [ ] , .")

// lexer reads one token ahead. After a mistake it gives only [tokenEnd].
type lexer struct {
	source   string
	token    token
	mistakes []Mistake
}

func (l *lexer) fail(at span, message, fix string) {
	if l.mistakes == nil {
		l.mistakes = []Mistake{at.mistake(message, fix)}
	}
	l.token = token{span: span{len(l.source), len(l.source)}}
}

// next returns the token in hand and reads the one after it.
func (l *lexer) next() token {
	previous := l.token
	rest := strings.TrimLeftFunc(l.source[previous.end:], unicode.IsSpace)
	start := len(l.source) - len(rest)
	l.token = token{span: span{start, start}}
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case rest == "":
	case isDigit(r) || r == '.' && len(rest) > 1 && isDigit(rune(rest[1])):
		l.number(rest)
	case r == '_' || unicode.IsLetter(r):
		name := leading(rest, isNamePart)
		l.take(tokenName, len(name), name)
		if isKeyword(name) {
			l.token.kind = tokenSymbol
		}
	case r == '"' || r == '\'':
		l.string(rest)
	case r == '`':
		name, _, closed := strings.Cut(rest[1:], "`")
		if !closed || name == "" {
			l.fail(span{start, start + 1}, "a name must stand between two backquotes", "write it as `Name`")
			break
		}
		l.take(tokenQuotedName, len(name)+2, name)
	default:
		l.symbol(rest)
	}
	return previous
}

func (l *lexer) take(kind tokenKind, length int, text string) {
	l.token.kind, l.token.text = kind, text
	l.token.end += length
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isNamePart(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.Nd) }

func leading(s string, in func(rune) bool) string { return s[:len(s)-len(strings.TrimLeftFunc(s, in))] }

// number takes all that clings to the digits, so that 7d is one mistake.
func (l *lexer) number(rest string) {
	text := leading(rest, func(r rune) bool { return r == '.' || isNamePart(r) })
	if after := rest[len(text):]; text[len(text)-1]|0x20 == 'e' && len(after) > 1 && (after[0] == '-' || after[0] == '+') {
		text = rest[:len(text)+1+len(leading(after[1:], isDigit))]
	}
	l.take(tokenNumber, len(text), text)
	if _, err := event.ParseDuration(text); err == nil && text != "0" {
		l.bareDuration(l.token.span)
	}
}

func (l *lexer) bareDuration(at span) {
	l.fail(at, "a duration cannot stand bare in an expression", fmt.Sprintf("write duration(%q)", l.source[at.start:at.end]))
}

// string keeps the backslash of an escape that it does not know, so that a
// pattern such as "\d+" works as written.
func (l *lexer) string(rest string) {
	const escapes, meanings = `\"'nrt`, "\\\"'\n\r\t"
	var text []byte
	for i := 1; i < len(rest); i++ {
		b := rest[i]
		if b == rest[0] {
			l.take(tokenString, i+1, string(text))
			return
		}
		if b == '\\' && i+1 < len(rest) {
			if e := strings.IndexByte(escapes, rest[i+1]); e >= 0 {
				b = meanings[e]
				i++
			} else if r, _, tail, err := strconv.UnquoteChar(rest[i:], 0); err == nil && rest[i+1] == 'u' {
				text, i = utf8.AppendRune(text, r), len(rest)-len(tail)-1
				continue
			}
		}
		text = append(text, b)
	}
	l.fail(span{l.token.start, len(l.source)}, "this string is never closed", "end it with "+rest[:1])
}

func (l *lexer) symbol(rest string) {
	start, symbol := l.token.start, ""
	for _, s := range symbols {
		if strings.HasPrefix(rest, s) {
			symbol = s
			break
		}
	}
	for _, s := range foreignSymbols {
		if len(s.text) > len(symbol) && strings.HasPrefix(rest, s.text) {
			fix := s.fix
			if s.text == "=" && strings.TrimSpace(l.source[:start]) == "" {
				fix = "leave out the = at the start"
			}
			l.fail(span{start, start + len(s.text)}, s.text+" is not an operator", fix)
			return
		}
	}
	if symbol != "" {
		l.take(tokenSymbol, len(symbol), symbol)
		return
	}
	r, size := utf8.DecodeRuneInString(rest)
	fix := "put text in quotes, and a name with such characters in `backquotes`"
	if strings.ContainsRune("“”„‘’«»", r) {
		fix = `use straight quotes: "text"`
	}
	l.fail(span{start, start + size}, fmt.Sprintf("%q has no meaning here", r), fix)
}
