package shuffle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
)

// partPatience is how long a part that was refused is tried again, once another has been stored.
const partPatience = 5 * time.Second

type splitter struct {
	store   *mesh.Call[node.Request, *node.Result]
	entrust *mesh.Call[correction, bool]
	resolve *mesh.Call[correction, struct{}]
}

// A correction is of an event in one partition, and belongs to another.
type correction struct {
	Of    uint64
	Home  int
	By    node.Receipt
	Actor string
}

func (s *Shuffle) defineSplitting() {
	s.store = mesh.DefineWith(s.mesh, "store",
		mesh.Codec[node.Request]{
			Encode: func(part node.Request) ([]byte, error) { return s.node.EncodePart(part) },
			Decode: func(b []byte) (node.Request, error) { return s.node.DecodePart(b) },
		},
		mesh.Codec[*node.Result]{
			Encode: func(result *node.Result) ([]byte, error) { return s.node.EncodeResult(result) },
			Decode: func(b []byte) (*node.Result, error) { return s.node.DecodeResult(b) },
		},
		func(ctx context.Context, part node.Request) (*node.Result, error) {
			if len(part.Submissions) > 0 && !s.keepsUp(ctx) {
				return nil, node.ErrOverloaded
			}
			store := func() (*node.Result, error) { return s.node.Submit(ctx, part) }
			if part.Backlogs == nil {
				return s.unpaused(ctx, store)
			}
			defer s.renewBacklogs()
			return store() // It is a topic's, and those are paused whole.
		})
	s.entrust = mesh.Define(s.mesh, "entrust", func(_ context.Context, c correction) (bool, error) { return s.node.Entrust(c.Of, c.Home) })
	s.resolve = mesh.Define(s.mesh, "resolve", func(_ context.Context, c correction) (struct{}, error) {
		return struct{}{}, s.node.Resolve(c.Of, c.By, c.Actor)
	})
}

// Submit is [node.Node.Submit] for the whole cluster. After an error of the kind [node.ErrClosed], some events may be stored.
func (s *Shuffle) Submit(ctx context.Context, request node.Request) (*node.Result, error) {
	if !s.mesh.Divided() {
		return s.node.Submit(ctx, request)
	}
	homes := s.homesOf(request.Submissions)
	corrections, err := s.entrustAll(ctx, request.Submissions, homes)
	if err != nil {
		return nil, err
	}
	parts, results := s.split(request, homes), make([]*node.Result, s.mesh.Count())
	for began, whole := time.Now(), len(parts); len(parts) > 0; {
		err := s.storeParts(ctx, parts, results)
		refused := errors.Is(err, node.ErrOverloaded) || errors.Is(err, node.ErrChanged) // Nothing of those parts was stored.
		if err == nil || refused && sleep(ctx, retryPause) && len(parts) < whole && time.Since(began) < partPatience {
			continue
		} else if len(parts) < whole && !errors.Is(err, node.ErrClosed) {
			err = node.Refuse(node.ErrClosed, "only some of the events were stored, so send them again with their ids: %v", err)
		}
		return nil, err
	}
	result := join(results, homes)
	for _, i := range corrections {
		id := request.Submissions[i].Replaces
		if _, err := s.resolve.At(ctx, s.mesh.OfID(id), correction{Of: id, By: result.Receipts[i], Actor: request.Actor}); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (s *Shuffle) homesOf(submissions []node.Submission) []uint8 {
	homes := make([]uint8, len(submissions))
	for i := range submissions {
		home, has := node.Home(s.mesh.Place, &submissions[i].Event)
		if replaces := submissions[i].Replaces; !has && replaces != 0 {
			home = s.mesh.OfID(replaces)
		} else if !has {
			home = s.mesh.Own
		}
		homes[i] = uint8(home)
	}
	return homes
}

// entrustAll returns the indexes of the corrections that belong to another partition than what they replace.
func (s *Shuffle) entrustAll(ctx context.Context, submissions []node.Submission, homes []uint8) (indexes []int, err error) {
	for i := range submissions {
		one := &submissions[i]
		if old := s.mesh.OfID(one.Replaces); one.Replaces != 0 && old != int(homes[i]) {
			if one.Event.History, err = s.entrust.At(ctx, old, correction{Of: one.Replaces, Home: int(homes[i])}); err != nil {
				return nil, err
			}
			indexes = append(indexes, i)
		}
	}
	return indexes, nil
}

// split returns the parts that have any events.
func (s *Shuffle) split(request node.Request, homes []uint8) map[int]node.Request {
	sizes, floor := make([]int, s.mesh.Count()), event.End
	for i, home := range homes {
		sizes[home]++
		if one := &request.Submissions[i]; one.Event.Time != node.NoTime && len(one.Problems) == 0 {
			floor = min(floor, one.Event.Time)
		}
	}
	sorted, lists := make([]node.Submission, len(homes)), make([][]node.Submission, len(sizes))
	for home, size := range sizes {
		lists[home], sorted = sorted[:0:size], sorted[size:]
	}
	for i, home := range homes {
		lists[home] = append(lists[home], request.Submissions[i])
	}
	parts := map[int]node.Request{}
	for home, list := range lists {
		if request.Submissions, request.Floor = list, &floor; len(list) == len(homes) {
			request.Floor = nil
		}
		if len(list) > 0 {
			parts[home] = request
		}
	}
	return parts
}

// storeParts leaves the parts that have failed, and returns the gravest of their errors.
func (s *Shuffle) storeParts(ctx context.Context, parts map[int]node.Request, results []*node.Result) (err error) {
	for home, r := range s.store.Each(ctx, parts) {
		switch _, asked := parts[home]; {
		case !asked:
		case r.Err == nil:
			results[home] = r.Out
			delete(parts, home)
		case err == nil || errors.Is(r.Err, node.ErrClosed) || errors.Is(err, node.ErrOverloaded) || errors.Is(err, node.ErrChanged):
			err = r.Err
		}
	}
	return err
}

func join(results []*node.Result, homes []uint8) *node.Result {
	all, next := &node.Result{Receipts: make([]node.Receipt, len(homes))}, make([]int, len(results))
	for i, home := range homes {
		all.Receipts[i] = results[home].Receipts[next[home]]
		next[home]++
	}
	for _, r := range results {
		if r == nil {
			continue
		}
		all.Emitted, all.Notes = append(all.Emitted, r.Emitted...), append(all.Notes, r.Notes...)
		for _, name := range r.Incomplete {
			if !slices.Contains(all.Incomplete, name) {
				all.Incomplete = append(all.Incomplete, name)
			}
		}
	}
	slices.SortStableFunc(all.Emitted, func(a, b *node.Stored) int { return cmp.Compare(a.Arrival, b.Arrival) })
	return all
}
