package compare

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// figure matches what partitions may differ in when they note the same thing: a time, or a count such as
// "1 event", "1,200 Payment events" or "3 of 20 Payment events".
var figure = regexp.MustCompile(`(\d{4}-\d\d-\d\dT[\d:.]+Z)|\b(?:(\d+) of )?(\d[\d,]*) ((?:\S+ )?event)s?\b`)

// JoinNotes returns the notes of all partitions without repeats. It adds up their counts of events, and keeps the latest of their times.
func JoinNotes(lists [][]string) []string {
	joined, forms := []string{}, []string{}
	for _, list := range lists {
		earlier := len(forms)
		for _, note := range list {
			form := figure.ReplaceAllString(note, "\x00$4")
			if i := slices.Index(forms[:earlier], form); i >= 0 {
				joined[i] = addFigures(joined[i], note)
			} else {
				joined, forms = append(joined, note), append(forms, form)
			}
		}
	}
	return joined
}

// addFigures joins two notes that differ only in their figures.
func addFigures(note, other string) string {
	all, others := figure.FindAllStringSubmatch(note, -1), figure.FindAllStringSubmatch(other, -1)
	return figure.ReplaceAllStringFunc(note, func(string) string {
		a, b := all[0], others[0]
		all, others = all[1:], others[1:]
		sum := func(group int) int { return number(a[group]) + number(b[group]) }
		switch {
		case a[1] != "":
			return later(a[1], b[1])
		case a[2] != "":
			return strconv.Itoa(sum(2)) + " of " + strconv.Itoa(sum(3)) + " " + a[4] + "s"
		}
		return english.Plural(sum(3), a[4], a[4]+"s")
	})
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	return n
}

func later(a, b string) string {
	timeA, _ := time.Parse(time.RFC3339, a)
	if timeB, _ := time.Parse(time.RFC3339, b); timeB.After(timeA) {
		return b
	}
	return a
}
