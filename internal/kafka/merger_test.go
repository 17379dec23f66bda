package kafka

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"example.com/eddy/internal/node"
)

func TestARequestIsMadeAgainOnlyIfItWasNotStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, last := range []error{nil, node.ErrClosed, errors.New("the write failed")} {
			answers := []error{node.ErrOverloaded, node.ErrDiskFull, node.ErrOverloaded, last}
			m := &merger{store: func(context.Context, node.Request) (_ *node.Result, err error) {
				err, answers = answers[0], answers[1:]
				return nil, err
			}}
			if stored := m.submit(t.Context(), node.Request{}); stored != (last == nil) || len(answers) > 0 {
				t.Errorf("with %v: stored is %t, and %d attempts were not made", last, stored, len(answers))
			}
		}
	})
}
