// Package intake turns the bytes that were sent into submissions for a node.
package intake

import (
	"errors"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// Decoder reads what senders send. It is safe for concurrent use.
type Decoder struct{}

// Sender is what is known of whoever sent a body.
type Sender struct {
	Source  string
	Bound   bool
	Channel string
}

// New returns a decoder for a node's events.
func New(_ []*event.Definition, _ *project.Project) *Decoder { return &Decoder{} }

// Envelopes reads one envelope, an array or JSON Lines.
func (d *Decoder) Envelopes(_ []byte, _ Sender) ([]node.Submission, error) {
	return nil, errors.ErrUnsupported
}

// Payloads reads bare payloads of one event.
func (d *Decoder) Payloads(_ string, _ []byte, _ codec.Dialect, _ Sender) ([]node.Submission, error) {
	return nil, errors.ErrUnsupported
}

// Again reads a stored event again.
func (d *Decoder) Again(_ *node.Stored, _ []byte) (node.Submission, error) {
	return node.Submission{}, errors.ErrUnsupported
}
