package node

import (
	"errors"
	"fmt"

	"example.com/eddy/internal/suggest"
)

// The kinds of error that callers can act on. Test for them with [errors.Is].
var (
	ErrNotFound   = errors.New("not found")
	ErrConflict   = errors.New("conflict")
	ErrInvalid    = errors.New("invalid")
	ErrOverloaded = Refuse(errors.New("overloaded"), "more is being sent than can be stored: send it again in a moment")
	// ErrChanged says that nothing was done, because it was prepared for a definition that has changed since.
	ErrChanged  = Refuse(ErrConflict, "the definition has just changed: send it again")
	ErrDiskFull = errors.New("disk full")
	ErrClosed   = errors.New("the server is stopping")
)

// refusal is an error of one of those kinds, in words of its own.
type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

// Refuse returns an error of a kind such as [ErrConflict], in words of its own.
func Refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

func notFound(kind, name string, known []string) error {
	return Refuse(ErrNotFound, "%s", suggest.Unknown(kind, name, known, ""))
}

func ignoreMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
