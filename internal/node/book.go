package node

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// appendBook says what the numbers of some shapes stand for, before events that go to another partition.
func (s *shapes) appendBook(b []byte, numbers []int) []byte {
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	b = wire.AppendLen(wire.AppendLen(b, len(s.texts)), len(numbers))
	for _, number := range numbers {
		b = wire.AppendBytes(wire.AppendLen(b, number), s.texts[number])
	}
	return b
}

// maxShapes only bounds what a damaged book can ask for.
const maxShapes = 1 << 20

// readBook returns the shapes by which to read those events, and this partition's number for each, or -1.
func (s *shapes) readBook(r *wire.Reader) (theirs *shapes, own []int) {
	count := max(r.Index(maxShapes), 1)
	theirs, own = &shapes{byNumber: slices.Repeat([]*event.Definition{unknown}, count)}, make([]int, count)
	for range r.Len() {
		number, text := r.Index(count), r.Str()
		if own[number] = slices.Index(s.texts, text); own[number] >= 0 {
			theirs.byNumber[number] = s.byNumber[own[number]]
		} else if d, err := readDefinition(text); err == nil {
			theirs.byNumber[number] = d
		} else {
			r.Fail()
		}
	}
	return theirs, own
}
