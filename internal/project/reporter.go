package project

import "fmt"

// maxMistakes is how many mistakes one load reports. Placing one takes time by the length of its line.
const maxMistakes = 1000

// A reporter is [Diagnostics] with a limit.
type reporter struct {
	kept  Diagnostics
	count int
}

// admit counts a mistake, and reports whether there is room for it.
func (r *reporter) admit(pos Pos) bool {
	if r.count++; r.count == maxMistakes+1 {
		r.kept.Add(pos, 1, fmt.Sprintf("there are more than %d mistakes, and the rest are not shown", maxMistakes), "")
	}
	return r.count <= maxMistakes
}

func (r *reporter) Add(pos Pos, length int, message, fix string) {
	if r.admit(pos) {
		r.kept.Add(pos, length, message, fix)
	}
}

func (r *reporter) At(t Text, message, fix string) {
	if r.admit(t.Pos) {
		r.kept.At(t, message, fix)
	}
}

func (r *reporter) Within(t Text, offset, length int, message, fix string) {
	if r.admit(t.Pos) {
		r.kept.Within(t, offset, length, message, fix)
	}
}

// clean reports whether check found no mistake.
func (r *reporter) clean(check func()) bool {
	before := r.count
	check()
	return r.count == before
}
