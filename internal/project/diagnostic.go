package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
)

// maxShown is how many characters of a line a diagnostic shows.
const maxShown = 160

// Diagnostic is one mistake.
type Diagnostic struct {
	Pos          Pos
	Length       int // Characters to underline. At least one is, and none past the line's end.
	Message, Fix string
}

// Diagnostics is a list of mistakes. As an error, it counts only when it is not empty.
type Diagnostics []Diagnostic

// Add reports a mistake. The fix may be empty.
func (d *Diagnostics) Add(pos Pos, length int, message, fix string) {
	*d = append(*d, Diagnostic{pos, length, message, fix})
}

// At reports a mistake in the whole of a scalar.
func (d *Diagnostics) At(t Text, message, fix string) {
	start, end := t.span(0, len(t.Value))
	if t.Quoted {
		start = t.Pos
		end.Column++
	}
	d.between(start, end, message, fix)
}

// Within reports a mistake in the length bytes of t.Value from offset. It finds
// their place in the file through quotes, escapes, and folded and block scalars.
func (d *Diagnostics) Within(t Text, offset, length int, message, fix string) {
	start, end := t.span(offset, offset+length)
	d.between(start, end, message, fix)
}

func (d *Diagnostics) between(start, end Pos, message, fix string) {
	if end.Line != start.Line {
		end.Column = utf8.RuneCountInString(start.File.line(start.Line)) + 1
	}
	d.Add(start, max(end.Column-start.Column, 1), message, fix)
}

// Sorted returns the mistakes in order of place, without repeats.
func (d Diagnostics) Sorted() Diagnostics {
	order := func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Pos.fileName(), b.Pos.fileName()), a.Pos.Line-b.Pos.Line,
			a.Pos.Column-b.Pos.Column, cmp.Compare(a.Message, b.Message))
	}
	sorted := slices.Clone(d)
	slices.SortStableFunc(sorted, order)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return order(a, b) == 0 })
}

// Error shows the sorted mistakes, with an empty line between them and no line end after the last.
func (d Diagnostics) Error() string {
	var shown []string
	for _, one := range d.Sorted() {
		shown = append(shown, one.String())
	}
	return strings.Join(shown, "\n\n")
}

// String returns "file:line:column: message", and under it the line, a caret underline and the fix.
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.Pos.Line != 0 {
		b.WriteString(d.Pos.String() + ": ")
	}
	b.WriteString(printable(d.Message))
	if line, underline := d.excerpt(); line != "" {
		fmt.Fprintf(&b, "\n%5d | %s\n      | %s", d.Pos.Line, line, underline)
	}
	if d.Fix != "" {
		b.WriteString("\n      = " + printable(d.Fix))
	}
	return b.String()
}

func (d Diagnostic) excerpt() (line, underline string) {
	line = d.Pos.File.line(d.Pos.Line)
	if line != "" && d.Pos.File.secret[d.Pos.Line] {
		line = withoutValue(line)
	}
	runes := []rune(printable(line))
	at := min(max(d.Pos.Column-1, 0), len(runes))
	if cut := at - maxShown/2; len(runes) > maxShown && cut > 0 {
		runes, at = runes[cut:], at-cut
		runes[0] = '…'
	}
	if len(runes) > maxShown {
		runes = append(runes[:maxShown], '…')
	}
	return string(runes), strings.Repeat(" ", at) + strings.Repeat("^", max(min(d.Length, len(runes)-at), 1))
}

// withoutValue keeps only the key of a connection's line, since diagnostics end up in logs.
func withoutValue(line string) string {
	value := strings.TrimLeft(line, " \t-")
	if key, rest, ok := strings.Cut(value, ":"); ok && !strings.ContainsAny(key, " \"'{") && (rest == "" || rest[0] == ' ') {
		value = strings.TrimLeft(rest, " ")
	}
	return line[:len(line)-len(value)] + strings.Repeat("*", utf8.RuneCountInString(value))
}

// printable keeps a file's control characters from a terminal, one character for one.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return '→'
		case isLineBreak(r):
			return ' '
		case unicode.IsControl(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// list joins words as "a, b or c", with that last word.
func list(words []string, conjunction string) string { return english.WordSeries(words, conjunction) }

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

// article puts "a" or "an" before a noun.
func article(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") || strings.HasPrefix(noun, "http") {
		return "an " + noun
	}
	return "a " + noun
}
