package shuffle

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/wire"
)

const (
	// The pauses between rounds: while visitors come, while none do, and in a project that has no use for any.
	busyPause, idlePause, routelessPause = 50 * time.Millisecond, 200 * time.Millisecond, time.Second
	// A partition that has been behind the others' journals for maxLag keeps senders waiting, each for lagPatience at most.
	maxLag, lagPatience = 2 * time.Second, 2 * time.Second
	settlePatience      = 20 * time.Second
)

type puller struct {
	tell   *mesh.Call[node.Ask, node.Tidings]
	settle *mesh.Call[struct{}, struct{}]
	// wake ends the pause between rounds.
	wake chan struct{}
	// behindSince is 0 while rounds reach the heads of all that answer.
	behindSince atomic.Int64
	// away are the partitions that are left out of rounds until they answer again.
	away sync.Map

	settlingMu sync.Mutex
	settling   []chan struct{}
}

func (s *Shuffle) definePulling() {
	s.wake = make(chan struct{}, 1)
	s.tell = mesh.DefineWith(s.mesh, "tell", mesh.JSON[node.Ask](), mesh.Codec[node.Tidings]{
		Encode: func(t node.Tidings) ([]byte, error) {
			head, err := json.Marshal(t)
			return append(wire.AppendBytes(nil, head), t.Parcels...), err
		},
		Decode: func(b []byte) (t node.Tidings, err error) {
			r := wire.NewReader(b)
			err = json.Unmarshal(r.Bytes(), &t)
			t.Parcels = b[r.Offset():]
			return t, err
		},
	}, func(ctx context.Context, ask node.Ask) (node.Tidings, error) { return s.node.Tell(ctx, ask) })
	s.settle = mesh.Define(s.mesh, "settle", func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, s.catchUp(ctx) })
}

// Abroad is for [node.Options].
func (s *Shuffle) Abroad(ctx context.Context, from int, ask node.Ask) (node.Tidings, error) {
	return s.tell.At(ctx, from, ask)
}

// Settle returns once every partition has taken all that any had committed before.
func (s *Shuffle) Settle(ctx context.Context) error {
	_, err := s.settle.All(ctx, struct{}{})
	return err
}

// catchUp is [Shuffle.Settle] for this partition alone.
func (s *Shuffle) catchUp(ctx context.Context) error {
	if !s.mesh.Divided() {
		return nil
	}
	settled := make(chan struct{})
	s.settlingMu.Lock()
	s.settling = append(s.settling, settled)
	s.settlingMu.Unlock()
	s.hurry()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
	case <-s.stopping.Done():
	case <-time.After(settlePatience):
	}
	return node.Refuse(node.ErrClosed, "partition %d has not caught up with the others: what was asked may take effect there later", s.mesh.Own)
}

func (s *Shuffle) hurry() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// keepsUp waits a little for a partition that is behind, so that senders slow down to the pace of its visitors.
func (s *Shuffle) keepsUp(ctx context.Context) bool {
	for began := time.Now(); ; {
		if since := s.behindSince.Load(); since == 0 || time.Since(time.Unix(0, since)) < maxLag {
			return true
		} else if time.Since(began) > lagPatience || !sleep(ctx, retryPause) {
			return false
		}
	}
}

func (s *Shuffle) pull() {
	var waiting []chan struct{}
	var problem string
	for heard := newHearing(time.Now()); s.stopping.Err() == nil; {
		s.settlingMu.Lock()
		waiting, s.settling = append(waiting, s.settling...), nil
		s.settlingMu.Unlock()
		whole, pause, err := s.round(heard, len(waiting) > 0)
		if err != nil && err.Error() != problem && !errors.Is(err, node.ErrClosed) {
			problem = err.Error()
			s.Log.Error("cannot take what the other partitions have", "error", err)
		}
		if whole {
			for _, settled := range waiting {
				close(settled)
			}
			waiting, problem = nil, ""
		}
		select {
		case <-time.After(pause):
		case <-s.wake:
		case <-s.stopping.Done():
		}
	}
}

// round asks all partitions once, and reports whether it has taken their journals up to their heads.
func (s *Shuffle) round(heard *hearing, urgent bool) (whole bool, pause time.Duration, err error) {
	asks := s.node.Asks()
	post, pause := node.Post{Tidings: map[int]node.Tidings{}, Urgent: urgent}, routelessPause
	for _, ask := range asks {
		if post.Digest = ask.Digest; len(ask.Routes) > 0 || urgent {
			pause = idlePause
		}
	}
	maps.DeleteFunc(asks, func(from int, _ node.Ask) bool { _, away := s.away.Load(from); return away })
	var reports []*node.Report
	behind := false
	for from, r := range s.tell.Each(s.stopping, asks) {
		switch ask, asked := asks[from]; {
		case !asked:
		case r.Err != nil:
			err = r.Err
			s.probe(from, ask)
		default:
			if post.Tidings[from] = r.Out; r.Out.Report != nil {
				reports = append(reports, r.Out.Report)
			} else if !r.Out.Ahead {
				behind = true
			}
			if len(r.Out.Parcels) > 0 {
				pause = busyPause
			}
		}
	}
	if whole = len(reports) == s.mesh.Others; whole {
		post.Heard = heard.of(reports, s.node.Report(), time.Now())
	}
	failure := s.node.Take(post)
	if whole && failure != nil {
		heard.untold = post.Heard.Stalled
	}
	if errors.Is(failure, node.ErrChanged) {
		return false, 0, nil
	} else if failure != nil {
		return false, idlePause, failure
	}
	if post.Tidings[partition.Leader].Ahead {
		err, pause = s.follow(asks[partition.Leader].Revision), retryPause
	}
	if !behind {
		s.behindSince.Store(0)
		return whole, pause, err
	}
	s.behindSince.CompareAndSwap(0, time.Now().UnixNano())
	return false, 0, err
}

// probe keeps a partition that does not answer from holding up what comes from the others.
func (s *Shuffle) probe(from int, ask node.Ask) {
	s.away.Store(from, true)
	s.running.Go(func() {
		defer s.hurry()
		defer s.away.Delete(from)
		for sleep(s.stopping, idlePause) {
			if _, err := s.tell.At(s.stopping, from, ask); !errors.Is(err, node.ErrClosed) {
				return
			}
		}
	})
}
