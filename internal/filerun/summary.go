package filerun

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

// Summary accounts for every row of a run.
type Summary struct {
	Files      []FileSummary
	Strategies []StrategySummary
}

// FileSummary is what became of one file's lines.
type FileSummary struct {
	Name, Event string
	Counts      engine.Counts
	// TitleLines came before the header. BlankRows were empty, or repeated the header.
	TitleLines, BlankRows int

	dropped uint64 // The accepted rows that the sieves kept from the strategies.
}

// StrategySummary is what one strategy did.
type StrategySummary struct {
	Name string
	strategy.Counts
	strategy.Unfinished
}

func (r *Run) summary() *Summary {
	sum := new(Summary)
	for _, in := range r.inputs {
		sum.Files = append(sum.Files, *in.FileSummary)
	}
	for _, s := range r.whole.Strategies() {
		total := StrategySummary{Name: s.Name}
		for _, in := range r.inputs {
			if s.Reads(in.Event) {
				total.In += in.dropped
			}
		}
		sum.Strategies = append(sum.Strategies, total)
	}
	for _, shard := range r.shards {
		for i, s := range shard.engine.Strategies() {
			total := &sum.Strategies[shard.numbers[i]]
			total.In, total.Emitted = total.In+s.Counts.In, total.Emitted+s.Counts.Emitted
			for outcome, n := range s.Counts.Outcomes {
				total.Outcomes[outcome] += n
			}
			total.CountWindows += shard.left[i].CountWindows
			total.Deadlines += shard.left[i].Deadlines
		}
	}
	return sum
}

// Clean reports whether every row was either used in full or a duplicate.
func (s *Summary) Clean() bool {
	bad := uint64(0)
	for _, f := range s.Files {
		bad += f.Counts[event.Rejected] + f.Counts[event.Errored]
	}
	for _, st := range s.Strategies {
		bad += st.Outcomes[strategy.Failed]
	}
	return bad == 0
}

// String returns a line for each file and each strategy.
func (s *Summary) String() string {
	var b strings.Builder
	for _, f := range s.Files {
		fmt.Fprintf(&b, "%s (%s): %s = ", f.Name, f.Event, Count(f.Counts.Received(), "row"))
		var statuses, skipped []string
		for status, n := range f.Counts {
			statuses = append(statuses, humanize.Comma(int64(n))+" "+event.Status(status).String())
		}
		b.WriteString(strings.Join(statuses, " + "))
		skipped = appendCount(skipped, f.TitleLines, "line", " above the header")
		skipped = appendCount(skipped, f.BlankRows, "empty row", "")
		if skipped != nil {
			b.WriteString("; passed over " + strings.Join(skipped, " and "))
		}
		b.WriteByte('\n')
	}
	for _, st := range s.Strategies {
		fmt.Fprintf(&b, "%s: %s in, %s emitted", st.Name, humanize.Comma(int64(st.In)), humanize.Comma(int64(st.Emitted)))
		for outcome, n := range st.Outcomes {
			if n > 0 {
				fmt.Fprintf(&b, ", %s %s", humanize.Comma(int64(n)), strategy.Outcome(outcome))
			}
		}
		open := appendCount(nil, st.CountWindows, "unfinished count window", " (--flush emits them)")
		open = appendCount(open, st.Deadlines, "pattern deadline", " after the last event (--until TIME moves the clock)")
		if open != nil {
			b.WriteString("; left open: " + strings.Join(open, " and "))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// Count returns "1 row" or "2,500 rows".
func Count[N int | int64 | uint64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

func appendCount(list []string, n int, noun, rest string) []string {
	if n == 0 {
		return list
	}
	return append(list, Count(n, noun)+rest)
}
