package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	// tailEvents is how many events a tail reads at once.
	tailEvents = 1000
	// tailPause gathers commits, so that a tail costs a busy server a few searches a second and not thousands.
	tailPause = 20 * time.Millisecond
)

type tailInput struct {
	Filter
	After       string `query:"after" doc:"A cursor, or 0 for the first event. By default, only new events are sent."`
	LastEventID string `header:"Last-Event-ID" doc:"The last id that was received. It goes before after."`
}

func (a *API) routeTail() {
	handleRaw(a, route{
		id: "tailEvents", pattern: "GET /v1/tail", who: readers, summary: "Follow events as they are stored",
		answers: map[int]content{http.StatusOK: {"text/event-stream": {
			Type: huma.TypeString, Description: "Server-sent events. Each id is a cursor, and each data an Event.",
		}}},
	}, a.tail)
}

// tail reads from the journal, so a slow reader holds up nobody and misses nothing.
func (a *API) tail(x *exchange, in *tailInput) error {
	s, err := a.newSearch(x, &in.Filter)
	if err != nil {
		return err
	}
	cursor := a.node.Head()
	if given := cmp.Or(in.LastEventID, in.After); given != "" {
		position, err := parseCursor(given)
		if err != nil || position > cursor { // As after a restore: waiting for it would pass over events.
			return errCursor
		}
		cursor = position
	}
	if !a.tails.TryAcquire(1) {
		return huma.Error429TooManyRequests(fmt.Sprintf("there are as many live tails as the limit of %d: close one", a.limits.tails))
	}
	defer a.tails.Release(1)
	ctx, cancel := context.WithCancel(x.context())
	defer cancel()
	defer a.interruptOnDrain(x, cancel)()
	x.Header().Set("Content-Type", "text/event-stream")
	x.Header().Set("X-Accel-Buffering", "no")
	heartbeat := time.NewTicker(a.limits.heartbeat)
	defer heartbeat.Stop()
	for b := appendHeartbeat(nil, cursor); ; {
		changed, head := a.node.Changed(), a.node.Head()
		hits, next, err := s.page(ctx, cursor, head, tailEvents)
		// It is asked after the search, so that nothing stored after a revocation is sent.
		if _, revoked := a.identify(x.request); revoked != nil || ctx.Err() != nil && x.status != 0 {
			return nil
		} else if err != nil {
			return err
		}
		for _, h := range hits {
			b = append(s.appendEvent(append(appendEventID(b, h.cursor), "data: "...), h.Stored, h.replacedBy), "\n\n"...)
		}
		if len(b) > 0 && !x.push(b) {
			return nil
		}
		if b, cursor = b[:0], cmp.Or(next, head); next != 0 {
			continue
		}
		select {
		case <-changed:
			time.Sleep(tailPause)
		case <-heartbeat.C:
			b = appendHeartbeat(b, cursor)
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

func appendEventID(b []byte, cursor uint64) []byte {
	return append(strconv.AppendUint(append(b, "id: "...), cursor, 10), '\n')
}

// appendHeartbeat has an id, so that a client that has had no event yet can still resume without a gap.
func appendHeartbeat(b []byte, cursor uint64) []byte {
	return append(appendEventID(append(b, ": heartbeat\n"...), cursor), '\n')
}
