package project

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	tagMessage = "YAML takes what starts with ! for a tag, and definitions have none"
	tagFix     = "to negate, write not; if it is text, put it in quotes"
	quoteFix   = "put the whole value in single quotes, or on the next line after >-"
)

// keyAndValue finds where the value of "- key: value" or "- value" begins.
var keyAndValue = regexp.MustCompile(`^ *(?:(?:- +)*[\pL\d_][\pL\d_:. -]*?: +|(?:- +)+)(\S.*)$`)

// oddSpace finds a space that YAML takes for text, such as a no-break one, where a plain one gives a line its structure.
var oddSpace = regexp.MustCompile(`^[ -]*(?:[\pL\d_]+:)?([^\PZ ])`)

// syntaxError says in a user's terms why the parser refused a document. The
// mistake is local if it lies in the value that runs from its Pos to the line's end.
func (c chunk) syntaxError(err error) (mistake Diagnostic, local bool) {
	var e *yaml.LoadError
	if !errors.As(err, &e) {
		return Diagnostic{c.pos(1, 1), 1, err.Error(), ""}, false
	}
	if e.Stage == yaml.ReaderStage {
		return c.badCharacter(), false
	}
	at, context := c.pos(max(e.Mark.Line, 1), max(e.Mark.Column, 1)), c.pos(e.ContextMark.Line, e.ContextMark.Column)
	for number := max(at.Line-1, c.first); number <= at.Line; number++ {
		line := c.file.line(number)
		if m := oddSpace.FindStringSubmatchIndex(line); m != nil {
			r, _ := utf8.DecodeRuneInString(line[m[2]:])
			return Diagnostic{
				Pos{c.file, number, utf8.RuneCountInString(line[:m[2]]) + 1}, 1,
				fmt.Sprintf("this is %U, which looks like a space and is text to YAML", r), "type a plain space",
			}, false
		}
	}
	line := c.file.line(at.Line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t-"))]
	inFlow := strings.HasPrefix(e.ContextMsg, "while parsing a flow") && strings.Contains(e.Message, "','")
	switch {
	case strings.Contains(e.Message, tooDeep):
		return Diagnostic{at, 1, tooDeep, "flatten it"}, false
	case strings.Contains(indent, "\t"):
		return Diagnostic{Pos{c.file, at.Line, strings.Index(indent, "\t") + 1}, 1, "this line is indented with a tab, which YAML does not allow", "indent with spaces"}, false
	case strings.Contains(e.Message, "unknown escape"):
		return Diagnostic{at, 2, "in double quotes, YAML reads a backslash as an escape", "use single quotes, or write the backslash twice"}, false
	case e.ContextMsg == "while scanning a quoted scalar":
		return Diagnostic{context, 1, "this quote is never closed", "close it; inside single quotes, write ' twice"}, false
	case e.ContextMsg == "while scanning a simple key":
		return Diagnostic{context, utf8.RuneCountInString(c.file.line(context.Line)), "this line is not key: value", "a key needs a colon and a space; a value that goes on from the line above needs more indentation"}, false
	case inFlow && strings.IndexAny(at.cursor().rest, "[{") == 0:
		return Diagnostic{at, 1, "inside { } or [ ], YAML does not allow a bracket in an unquoted value", "put the whole value in single quotes, or write one entry a line without the outer brackets"}, false
	case inFlow && (context.Line != at.Line || strings.Trim(line[min(len(line), at.Column-1):], " ") == ""):
		return Diagnostic{context, 1, "this bracket is never closed, or a comma is missing inside it", `close it; a value that holds " #" or ": " needs quotes`}, false
	case inFlow:
		return Diagnostic{at, 1, "YAML expected a comma or the closing bracket here", `add the comma, or put the whole value in single quotes if it holds ": " or starts with a quote`}, false
	}
	if m := keyAndValue.FindStringSubmatchIndex(line); m != nil {
		value, column := line[m[2]:], utf8.RuneCountInString(line[:m[2]])+1
		if message, fix := valueTrap(value, e.Message); message != "" && at.Column >= column {
			return Diagnostic{Pos{c.file, at.Line, column}, utf8.RuneCountInString(value), message, fix}, true
		}
	}
	if strings.Contains(e.Message, "not allowed in this context") || strings.HasPrefix(e.ContextMsg, "while parsing a block") {
		at.Column = len(line) - len(strings.TrimLeft(line, " ")) + 1
		return Diagnostic{at, 1, "this line does not fit under the lines above", "indent it like the keys or items that it belongs with, and see that the line above has its colon and closes its quotes"}, false
	}
	return Diagnostic{at, 1, "this is not YAML: " + e.Message, ""}, false
}

// valueTrap names what YAML made of an unquoted value that it then refused.
func valueTrap(value, problem string) (message, fix string) {
	switch first := value[0]; {
	case first == '!':
		return tagMessage, tagFix
	case first == '"' || first == '\'':
		return "YAML ends a value that starts with a quote at the closing quote, and there is more after it", quoteFix
	case first == '[' && !strings.HasSuffix(value, "]"), first == '[' && strings.Contains(problem, "expected key"):
		return "YAML takes a value that starts with [ for a list, and there is more after it", quoteFix
	case first == '*':
		return "YAML takes what starts with * for an alias, and this document has no such anchor", "define it with & earlier in the same document, or put the value in quotes"
	case first == '&':
		return "YAML takes what starts with & for an anchor", quoteFix
	case strings.ContainsRune("%@`|>,?", rune(first)), strings.HasPrefix(value, "- "):
		return fmt.Sprintf("YAML does not allow an unquoted value to start with %c", first), quoteFix
	case first != '{' && first != '[' && strings.HasPrefix(problem, "mapping values"):
		return `YAML takes the ": " in this value for the end of a key`, quoteFix
	}
	return "", ""
}

// badCharacter finds what the parser refuses without saying where.
func (c chunk) badCharacter() Diagnostic {
	for at := c.pos(1, 1).cursor(); at.rest != "" && at.Line < c.end; at.next() {
		switch r, size := utf8.DecodeRuneInString(at.rest); {
		case r == utf8.RuneError && size == 1:
			return Diagnostic{at.Pos, 1, "this file is not in UTF-8", "save it as UTF-8"}
		case r == 0:
			return Diagnostic{at.Pos, 1, "this file holds a zero byte, as UTF-16 without a byte-order mark does", "save it as UTF-8"}
		case unicode.IsControl(r) && !isBlank(r):
			return Diagnostic{at.Pos, 1, fmt.Sprintf("YAML does not allow the control character %U", r), "remove it"}
		}
	}
	return Diagnostic{c.pos(1, 1), 1, "this definition holds a character that YAML does not allow", "remove it"}
}

// reportColonless reports a key of a map in braces that has no colon: mostly the rest of the value before it.
func (l *loader) reportColonless(k, previous *node) {
	switch {
	case previous != nil && previous.bad:
	case previous != nil && previous.plain && isUnfinished(previous.Value):
		l.reportSplit(previous)
	case strings.Contains(k.Value, ":"):
		l.reject(k, "a key needs a space after its colon", "write key: value")
	case previous != nil && previous.plain:
		l.reportSplit(previous)
	default:
		l.reject(k, "this key has no value", "write key: value inside { }; a list goes in [ ], and text that starts with { in quotes")
	}
}

func (l *loader) reportSplit(n *node) {
	l.reject(n, "inside { } or [ ], YAML ends this value at the comma", "put the whole value in single quotes, or write one entry a line without the outer brackets")
}

// formulaTrap reports an expression that YAML has silently read as less than was written.
func (l *loader) formulaTrap(n *node) bool {
	if n.idleAnchor {
		l.reject(n, "YAML takes the & before this expression for an anchor, and no alias uses it", "remove it; to join conditions, write and")
	} else if _, inString := openAtEnd(n.Value); inString && n.plain {
		if _, end := n.span(0, len(n.Value)); strings.HasPrefix(strings.TrimLeft(end.cursor().rest, " \t"), "#") {
			l.reject(n, `YAML takes the " #" in this string for a comment, and cuts the expression there`, quoteFix)
		}
	}
	return n.bad
}

func isUnfinished(expression string) bool {
	parentheses, inString := openAtEnd(expression)
	return parentheses > 0 || inString
}

func openAtEnd(expression string) (parentheses int, inString bool) {
	var quote byte
	for i := 0; i < len(expression); i++ {
		switch b := expression[i]; {
		case quote != 0 && b == '\\':
			i++
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
		case b == '"' || b == '\'':
			quote = b
		case b == '(':
			parentheses++
		case b == ')':
			parentheses--
		}
	}
	return parentheses, quote != 0
}
