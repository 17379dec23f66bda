package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
)

// How much of a comparison is printed as text. --json has more.
const shownDays, shownKeys, shownSamples, shownRunes, barCells = 62, 10, 3, 160, 24

func (f *backtestFlags) print(cmd *cobra.Command, whole any, write func(*page)) error {
	if f.json {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(whole)
	}
	var p page
	write(&p)
	_, err := io.WriteString(cmd.OutOrStdout(), plain(strings.TrimRight(p.text.String(), "\n")+"\n"))
	return err
}

func (p *page) edits(edits []project.Definition) {
	var names []string
	for _, d := range edits {
		if names = append(names, d.String()); d.Source == "" {
			names[len(names)-1] += " (deleted)"
		}
	}
	if names == nil {
		p.line(0, "Nothing is edited, so this is a backtest of the live version.\n")
	} else {
		p.line(0, "Edited: %s\n", strings.Join(names, ", "))
	}
}

func (p *page) backtest(b compare.Backtest) {
	for _, c := range b.Comparisons {
		p.comparison(c)
	}
	p.notes(b.Notes)
	p.line(0, "%s in %.1f s.", filerun.Count(b.Events, "event"), b.Seconds)
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.line(0, "Note: %s.", note)
	}
	if len(notes) > 0 {
		p.line(0, "")
	}
}

func number(n uint64) string { return humanize.Comma(int64(n)) }

func (p *page) comparison(c compare.Comparison) {
	title, whose := c.Strategy, "its"
	if c.Against != c.Strategy {
		whose = c.Against + "'s"
	}
	title += map[string]string{
		"stored": ", against " + whose + " stored alerts", "rehearsed": ", against " + whose + " alerts without the change", "none": ", which is new",
	}[c.Baseline]
	if c.From != "" {
		title += ", from " + toSecond(c.From)
	}
	if c.To != "" {
		title += ", before " + toSecond(c.To)
	}
	was, now := c.Lost+c.Unchanged, c.Added+c.Unchanged
	totals := fmt.Sprintf("%s added, %s lost, %s unchanged", number(c.Added), number(c.Lost), number(c.Unchanged))
	if c.Altered > 0 {
		totals += fmt.Sprintf(" (%s of these with other values)", number(c.Altered))
	}
	if was > 0 && was != now {
		totals += fmt.Sprintf(": from %s to %s, %+.1f%%", number(was), filerun.Count(now, "alert"), 100*(float64(now)/float64(was)-1))
	}
	p.line(0, "%s\n  %s\n", title, totals)
	if c.Added+c.Lost > 0 {
		p.days(c.Days)
		p.keys(c)
	}
	p.samples("Added", c.Samples.Added, c.Added)
	p.samples("Lost", c.Samples.Lost, c.Lost)
	p.samples("With other values", c.Samples.Altered, c.Altered)
	p.notes(c.Notes)
}

// days prints months where there are too many days.
func (p *page) days(days []compare.DayCounts) {
	heading, length := "Day (UTC)", len("2026-03-04")
	if len(days) > shownDays {
		heading, length = "Month (UTC)", len("2026-03")
	}
	var rows []compare.KeyCounts
	for _, d := range days {
		if name := d.Day[:min(length, len(d.Day))]; rows == nil || rows[len(rows)-1].Key != name {
			rows = append(rows, compare.KeyCounts{Key: name})
		}
		rows[len(rows)-1].Add(d.Counts)
	}
	p.table(heading, rows)
	p.line(0, "")
}

func (p *page) keys(c compare.Comparison) {
	if len(c.Keys) == 0 || len(c.Keys) == 1 && c.Keys[0].Key == "" {
		return
	}
	shown := c.Keys[:min(len(c.Keys), shownKeys)]
	if p.table("Key", shown); c.ChangedKeys > len(shown) {
		p.line(1, "and %s that differ", filerun.Count(c.ChangedKeys-len(shown), "more key"))
	}
	p.line(0, "")
}

// table prints counts, each with a bar of what is added and lost.
func (p *page) table(heading string, rows []compare.KeyCounts) {
	cells, most := [][4]string{{heading, "Added", "Lost", "Unchanged"}}, uint64(barCells)
	for _, row := range rows {
		cells = append(cells, [4]string{shorten(row.Key), number(row.Added), number(row.Lost), number(row.Unchanged)})
		most = max(most, row.Added+row.Lost)
	}
	var widths [4]int
	for _, row := range cells {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	bar := func(mark string, n uint64) string { return strings.Repeat(mark, int((n*barCells+most-1)/most)) }
	for i, row := range cells {
		bars := ""
		if i > 0 {
			bars = bar("+", rows[i-1].Added) + bar("-", rows[i-1].Lost)
		}
		p.line(1, "%-*s  %*s  %*s  %*s  %s", widths[0], row[0], widths[1], row[1], widths[2], row[2], widths[3], row[3], bars)
	}
}

func shorten(text string) string {
	if runes := []rune(oneLine(text)); len(runes) > shownRunes {
		return string(runes[:shownRunes-1]) + "…"
	}
	return oneLine(text)
}

func (p *page) samples(heading string, samples []compare.Sample, total uint64) {
	if samples = samples[:min(len(samples), shownSamples)]; len(samples) == 0 {
		return
	}
	if total > uint64(len(samples)) {
		heading += ", for example"
	}
	p.line(1, "%s:", heading)
	for _, s := range samples {
		parts := []string{s.Time, shorten(s.Key), shorten(string(s.Data))}
		if s.EventID != "" {
			parts = append(parts, "(event "+s.EventID+")")
		}
		if p.line(2, "%s", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")); s.Was != nil {
			p.line(3, "was %s", shorten(string(s.Was)))
		}
	}
	p.line(0, "")
}
