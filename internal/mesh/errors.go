package mesh

import (
	"errors"
	"slices"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/wire"
)

// kinds are what an error still is after it has crossed the network. The narrower come first.
var kinds = []error{node.ErrChanged, node.ErrNotFound, node.ErrConflict, node.ErrInvalid, node.ErrOverloaded, node.ErrDiskFull, node.ErrClosed}

var errOther = errors.New("another partition has failed")

// An answer is its body and a 0; or else an error's text and the number of its kind, from 1.
func encodeAnswer(body []byte, err error) []byte {
	if err == nil {
		return append(body, 0)
	}
	kind := slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	if kind < 0 {
		kind = len(kinds)
	}
	return append([]byte(err.Error()), byte(kind+1))
}

func decodeAnswer(answer []byte) ([]byte, error) {
	if len(answer) == 0 {
		return nil, wire.ErrDamaged
	}
	switch body, kind := answer[:len(answer)-1], int(answer[len(answer)-1]); {
	case kind == 0:
		return body, nil
	case kind > len(kinds):
		return nil, node.Refuse(errOther, "%s", body)
	default:
		return nil, node.Refuse(kinds[kind-1], "%s", body)
	}
}
