package codec

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/eddy/event"
)

// Problems is the error of one record: a message for each failure. A message
// names the field's path, the value unless it is sensitive, the cause and the fix.
type Problems []string

// Error joins the messages on one line.
func (p Problems) Error() string { return strings.Join(p, "; ") }

const (
	// maxProblems keeps a long list of bad items from growing into a far longer error.
	maxProblems = 1000
	// maxShownRunes is how much of a value a message repeats.
	maxShownRunes = 40
)

// show quotes text for a message.
func show(text string, sensitive bool) string {
	if sensitive {
		return "the value"
	}
	runes := 0
	for i := range text {
		if runes++; runes > maxShownRunes {
			return strconv.Quote(text[:i]) + "…"
		}
	}
	return strconv.Quote(text)
}

// A report gathers the problems of one record.
type report struct {
	problems Problems
	count    int    // Of problems, with those past maxProblems.
	path     []step // The lists and objects around the value in hand.
}

// A step leads to a value: a field of an object, or else an item of a list.
type step struct {
	field *event.Field
	item  int // From 1; 0 in an object.
}

func (r *report) enter(at step) { r.path = append(r.path, at) }
func (r *report) leave()        { r.path = r.path[:len(r.path)-1] }

// show quotes the text at a step, unless it or anything around or in it is sensitive.
func (r *report) show(at step, text string) string {
	sensitive := at.field.HasSensitive()
	for _, s := range r.path {
		sensitive = sensitive || s.field.Sensitive
	}
	return show(text, sensitive)
}

func (r *report) add(at step, message string) {
	if r.count++; r.count > maxProblems {
		return
	}
	var path string
	r.enter(at)
	for _, s := range r.path {
		if s.item > 0 {
			path += "[" + strconv.Itoa(s.item-1) + "]"
		} else {
			path += "." + s.field.Name
		}
	}
	r.leave()
	if path = strings.TrimPrefix(path, "."); path != "" {
		message = path + ": " + message
	}
	r.problems = append(r.problems, message)
}

// finish returns the problems, if any, and readies r for the next record.
func (r *report) finish() error {
	if r.count == 0 {
		return nil
	}
	problems := r.problems
	if r.count > maxProblems {
		problems = append(problems, fmt.Sprintf("and %d more problems", r.count-maxProblems))
	}
	r.problems, r.count = nil, 0
	return problems
}
