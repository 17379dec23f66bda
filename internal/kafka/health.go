package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"example.com/eddy/internal/node"
)

// The states of a topic.
const (
	connecting = "connecting"
	running    = "running"
	failing    = "failing"
)

const (
	minRetryPause = 50 * time.Millisecond
	maxRetryPause = 2 * time.Second
	// complaintGap is the least time between two lines in the log about one topic's failures.
	complaintGap = time.Minute
)

// errAgain ends a session that has to start anew although nothing is wrong.
var errAgain = errors.New("start again")

// health is how the reading or the writing of a topic is going.
type health struct {
	log   *slog.Logger
	doing string

	mu           sync.Mutex
	worked       bool
	problem      string
	complainedAt time.Time
	complained   bool // Of the present problem.
	pause        time.Duration
}

func newHealth(log *slog.Logger, verb string, t *topic) *health {
	return &health{
		log:   log.With("topic", t.document, "connection", t.connection.name),
		doing: fmt.Sprintf("%s the topic %s on the connection %s", verb, t.name, t.connection.name),
	}
}

// keep runs one session after another until ctx is done.
func (h *health) keep(ctx context.Context, session func(context.Context) error) {
	for {
		err, pause := session(ctx), minRetryPause
		if ctx.Err() == nil && !errors.Is(err, errAgain) {
			pause = h.fail(err)
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// withGrace returns a context that ends with ctx or, so that a topic that works can finish what it has in hand, [closeGrace] later.
func (h *health) withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	alive, cut := context.WithCancel(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() {
		if h.is(running) {
			time.AfterFunc(closeGrace, cut)
		} else {
			cut()
		}
	})
	return alive, func() { unwatch(); cut() }
}

// fail returns how long to wait before trying again.
func (h *health) fail(err error) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.problem = fmt.Sprintf("cannot %s: %v", h.doing, err)
	if time.Since(h.complainedAt) >= complaintGap {
		h.complainedAt, h.complained = time.Now(), true
		h.log.Warn("a Kafka topic is failing, and is tried again until it works", "error", h.problem)
	}
	h.pause = min(max(2*h.pause, minRetryPause), maxRetryPause)
	return h.pause
}

func (h *health) ok() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.complained {
		h.log.Info("a Kafka topic works again")
	}
	h.worked, h.problem, h.complained, h.pause = true, "", false, 0
}

func (h *health) state() (state, problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.problem != "":
		return failing, h.problem
	case h.worked:
		return running, ""
	}
	return connecting, ""
}

func (h *health) is(state string) bool {
	now, _ := h.state()
	return now == state
}

// report tells of something that must not pass unseen, in the log and, for ever, in the audit log.
func (h host) report(t *topic, action, detail string) error {
	h.log.Error(detail, "topic", t.document, "connection", t.connection.name)
	return h.node.Audit(node.ServerActor, action, t.document, detail)
}
