package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
)

const (
	// tailEvents is how many events a tail reads at once.
	tailEvents = 1000
	// tailPause gathers commits, so that a tail costs a busy server a few searches a second and not thousands.
	tailPause = 20 * time.Millisecond
	// tailPoll is how long one call waits for a journal to grow, and tailRetry the pause after a partition has not answered.
	tailPoll, tailRetry = 5 * time.Second, 250 * time.Millisecond
)

type tailInput struct {
	Filter
	After       string `query:"after" doc:"A cursor, an eventId, or 0 for the first event. By default, only new events are sent."`
	LastEventID string `header:"Last-Event-ID" doc:"The last id that was received. It goes before after."`
}

func (a *API) routeTail() {
	growth := mesh.Define(a.mesh, "api.growth", a.awaitGrowth)
	handleRaw(a, route{
		id: "tailEvents", pattern: "GET /v1/tail", who: readers, summary: "Follow events as they are stored",
		answers: map[int]content{http.StatusOK: {"text/event-stream": {
			Type: huma.TypeString, Description: "Server-sent events. Each id is a cursor, and each data an Event.",
		}}},
	}, func(x *exchange, in *tailInput) error { return a.tail(x, in, growth) })
}

// awaitGrowth returns the journal's head once that is no longer the one seen, or after [tailPoll].
func (a *API) awaitGrowth(ctx context.Context, seen uint64) (uint64, error) {
	for patience := time.After(tailPoll); ; {
		changed := a.node.Changed()
		if head := a.node.Head(); head != seen {
			return head, nil
		}
		select {
		case <-changed:
		case <-patience:
			return seen, nil
		case <-ctx.Done():
			return seen, ctx.Err()
		case <-a.node.Done():
			return seen, node.ErrClosed
		}
	}
}

// watch signals whenever a partition's journal has grown.
func watch(ctx context.Context, growth *mesh.Call[uint64, uint64], p int, seen uint64, grown chan<- struct{}) {
	for ctx.Err() == nil {
		pause := tailPause
		if head, err := growth.At(ctx, p, seen); err != nil {
			pause = tailRetry
		} else if head != seen {
			seen = head
			select {
			case grown <- struct{}{}:
			default:
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// tailStart returns where a tail begins, and where the journals end.
func (a *API) tailStart(ctx context.Context, given string) (at, heads cursor, err error) {
	if heads, err = a.finder.heads.All(ctx, none{}); err != nil || given == "" {
		return slices.Clone(heads), heads, err
	}
	if at, err = a.parseCursor(given); err != nil {
		at, err = a.cursorAfter(ctx, given)
	}
	for p := range at {
		if at[p] > max(heads[p], partition.Place{Own: p}.ID(0)) { // As after a restore: waiting for it would pass over events.
			err = errCursor
		}
	}
	return at, heads, err
}

// cursorAfter takes an event's id for a cursor, as which it serves on one machine too.
func (a *API) cursorAfter(ctx context.Context, eventID string) (at cursor, err error) {
	id, err := parseID("event", eventID)
	if err != nil {
		return nil, errCursor
	}
	last, err := a.finder.one.At(ctx, a.keeper(id), id)
	if err != nil {
		return nil, err
	}
	if at, err = a.finder.positions.All(ctx, last.Arrival); err == nil {
		at[a.keeper(id)] = id
	}
	return at, err
}

// tail reads from the journals, so a slow reader holds up nobody and misses nothing.
func (a *API) tail(x *exchange, in *tailInput, growth *mesh.Call[uint64, uint64]) error {
	s, err := a.selectionOf(x, &in.Filter)
	if err != nil {
		return err
	}
	at, heads, err := a.tailStart(x.context(), cmp.Or(in.LastEventID, in.After))
	if err != nil {
		return err
	}
	if !a.tails.TryAcquire(1) {
		return huma.Error429TooManyRequests(fmt.Sprintf("there are as many live tails as the limit of %d: close one", a.limits.tails))
	}
	defer a.tails.Release(1)
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(x.context())
	defer cancel()
	defer a.interruptOnDrain(x, cancel)()
	grown := make(chan struct{}, 1)
	for p, head := range heads {
		watching.Go(func() { watch(ctx, growth, p, head, grown) })
	}
	x.Header().Set("Content-Type", "text/event-stream")
	x.Header().Set("X-Accel-Buffering", "no")
	return a.follow(ctx, x, listing[selection]{Query: s, Role: x.token.Role, Limit: tailEvents}, at, grown)
}

func (a *API) follow(ctx context.Context, x *exchange, want listing[selection], at cursor, grown <-chan struct{}) error {
	heartbeat := time.NewTicker(a.limits.heartbeat)
	defer heartbeat.Stop()
	for b := appendHeartbeat(nil, at); ; {
		more, err := a.finder.events.merge(ctx, want, at, func(encoded []byte) {
			b = append(append(append(appendEventID(b, at), "data: "...), encoded...), "\n\n"...)
		})
		var retry <-chan time.Time
		// It is asked after the search, so that nothing stored after a revocation is sent.
		switch _, revoked := a.identify(x.request); {
		case revoked != nil || ctx.Err() != nil && x.status != 0:
			return nil
		case errors.Is(err, node.ErrClosed) && x.status != 0: // A partition is moving.
			retry = time.After(tailRetry)
		case err != nil:
			return err
		}
		if len(b) > 0 && !x.push(b) {
			return nil
		}
		if b = b[:0]; more {
			continue
		}
		select {
		case <-grown:
			time.Sleep(tailPause)
		case <-retry:
		case <-heartbeat.C:
			b = appendHeartbeat(b, at)
		case <-ctx.Done():
			return nil
		case <-a.node.Done():
			return nil
		}
	}
}

// drainGrace is how long a tail has to end in good order.
const drainGrace = time.Second

// interruptOnDrain ends a tail at Drain, even in a write to a client that has stalled. What it returns must be called.
func (a *API) interruptOnDrain(x *exchange, cancel func()) (stop func()) {
	interrupted := make(chan struct{})
	unwatch := context.AfterFunc(a.draining, func() {
		defer close(interrupted)
		cancel()
		_ = x.control.SetWriteDeadline(time.Now().Add(drainGrace))
	})
	return func() {
		if !unwatch() {
			<-interrupted
		}
	}
}

func (x *exchange) push(b []byte) (sent bool) {
	_, err := x.Write(b)
	return err == nil && x.control.Flush() == nil
}

func appendEventID(b []byte, at cursor) []byte {
	return append(at.append(append(b, "id: "...)), '\n')
}

// appendHeartbeat has an id, so that a client that has had no event yet can still resume without a gap.
func appendHeartbeat(b []byte, at cursor) []byte {
	return append(appendEventID(append(b, ": heartbeat\n"...), at), '\n')
}
