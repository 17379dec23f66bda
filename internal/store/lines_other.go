//go:build !linux

package store

// makeLines returns n zeroed lines.
func makeLines[Line, Owner any](_ *Owner, n int) []Line { return make([]Line, n) }
