package shuffle

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// When a strategy or a bundle gets another key, its two versions take an event in different partitions, which must agree on
// whose it is. And a partition that has changed no longer asks for what only the project before would have sent it.
// So intake pauses everywhere, all that is on its way crosses, and each partition goes on once it has made the change.

// maxPause ends a pause if the change does not come.
const maxPause, pausePoll = 10 * time.Second, 5 * time.Millisecond

// maxHops keeps the pause short in a large project, whose chains are seldom longer.
const maxHops = 8

type pauser struct {
	pause   *mesh.Call[uint64, struct{}]
	paused  atomic.Pointer[pause]
	storing atomic.Int64
}

// A pause lasts while a revision is live.
type pause struct {
	revision uint64
	until    time.Time
}

func rekeys(live, next *project.Project) bool {
	return slices.ContainsFunc(next.Strategies, func(s *project.Strategy) bool {
		was := live.Strategy(s.Name.Value)
		if was == nil {
			return false
		} else if len(s.Key) == 0 { // Without a key, where it runs goes by whether it has state.
			return was.Source != s.Source
		}
		return !sameKey(was.Key, s.Key)
	})
}

func rebundles(live, next *project.Project) bool {
	return slices.ContainsFunc(next.Agents, func(a *project.Agent) bool {
		was := live.Agent(a.Name.Value)
		if was == nil {
			return false
		} else if was.Bundle == nil || a.Bundle == nil {
			return was.Bundle != a.Bundle
		}
		return !sameKey(was.Bundle.By, a.Bundle.By)
	})
}

func sameKey(a, b []project.Text) bool {
	return slices.EqualFunc(a, b, func(a, b project.Text) bool { return a.Value == b.Value })
}

// drain pauses intake, and lets what is on its way cross. What that causes may cross in turn, once for each strategy and agent.
func (s *Shuffle) drain(ctx context.Context, live *node.Edition) error {
	_, err := s.pause.All(ctx, live.Revision)
	for hops := min(len(live.Project.Strategies)+len(live.Project.Agents), maxHops); hops > 0 && err == nil; hops-- {
		err = s.Settle(ctx)
	}
	return err
}

func (s *Shuffle) definePausing() {
	s.pause = mesh.Define(s.mesh, "pause", func(ctx context.Context, revision uint64) (struct{}, error) {
		s.paused.Store(&pause{revision, time.Now().Add(maxPause)})
		for s.storing.Load() > 0 && ctx.Err() == nil {
			sleep(ctx, pausePoll)
		}
		return struct{}{}, ctx.Err()
	})
}

// unpaused waits for the end of a pause, and keeps the next waiting for store.
func (s *Shuffle) unpaused(ctx context.Context, store func() (*node.Result, error)) (*node.Result, error) {
	for {
		s.storing.Add(1)
		if p := s.paused.Load(); p == nil || p.revision != s.node.Edition().Revision || time.Now().After(p.until) {
			defer s.storing.Add(-1)
			return store()
		}
		if s.storing.Add(-1); !sleep(ctx, pausePoll) {
			return nil, node.ErrOverloaded
		}
	}
}
