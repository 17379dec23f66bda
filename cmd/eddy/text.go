package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/httpapi"
)

// A page is an explanation, a trial or a comparison, as people read it.
type page struct {
	text strings.Builder
	// subject is the event that heads the page, whose fields its turns need not repeat.
	subject httpapi.Event
}

func (p *page) line(depth int, format string, args ...any) {
	p.text.WriteString(strings.TrimRight(strings.Repeat("  ", depth)+fmt.Sprintf(format, args...), " ") + "\n")
}

// print keeps control characters from the terminal, unless the text is for a program.
func (p *page) print(cmd *cobra.Command, exact bool) error {
	text := p.text.String()
	if !exact {
		text = plain(text)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// plain keeps what others have written from steering a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }

func toSecond(text string) string {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.Format(time.RFC3339)
	}
	return text
}

// newColumns returns a writer that aligns cells which end in tabs, once it is flushed.
func newColumns(w io.Writer, headings ...string) *tabwriter.Writer {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(headings, "\t"))
	return columns
}
