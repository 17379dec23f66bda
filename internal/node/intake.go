package node

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// inlineWait is how long a sender waits for inline agents.
const inlineWait = 5 * time.Second

// warmEvents is how many events' state is fetched at once.
const warmEvents = 128

// NoTime is the time of an event that has none of its own. It gets its arrival.
const NoTime = event.Beginning

// Submission is one thing that was sent, decoded as far as it could be. Nothing
// that it points to may be written again, since strategies may hold on to it.
type Submission struct {
	// Event needs its Definition, Header, Time and Data. The definition is one of
	// the node's; with Problems it may be nil, and Data should be.
	Event event.Event
	// Problems are why it could not be decoded. With any, it is rejected.
	Problems []string
	// Raw is the bytes that were sent, and Form what the decoder needs to read them again.
	Raw, Form []byte
	// Replaces is the rejected or errored event of which this is a correction, or 0.
	Replaces uint64
	// Place is where it was read, if from a topic. If it is rejected or ends in error, that goes into its context.
	Place Place
}

// Receipt is what became of a submission.
type Receipt struct {
	ID       uint64
	Status   event.Status
	Messages []string
	Original uint64 // Of a duplicate.
}

// Request is submissions that are stored all together or not at all.
type Request struct {
	Submissions []Submission
	// History loads the past: it builds state, emits nothing and triggers no agent.
	History bool
	// Wait asks for what the events cause.
	Wait bool
	// Actor is who corrects events, for the audit log.
	Actor string
	// Cursors say how far a source has been read, and are stored in the same write. See [Node.Cursor].
	Cursors map[string][]byte
	// Backlogs give, by event, a time before which none is still to come, this request's included;
	// or [event.End] if the source has been read to its end. They hold until they are given again.
	Backlogs map[string]event.Time
	// Floor, if not nil, says that this is a part of a request that a cluster has split, and is the earliest time in all of it.
	Floor *event.Time
}

// Result answers a request.
type Result struct {
	Receipts []Receipt // One for each submission.
	// With Wait: all that the events have caused, in order, and the listening
	// strategies that hold one, have failed on one, or are stopped or behind.
	// Inline agents that have not finished are incomplete too. Notes are what the
	// strategies have noted on the way. For a duplicate, all are its original's.
	Emitted    []*Stored
	Incomplete []string
	Notes      []Note
}

// Submit stores and processes events. It returns once they are synced to disk and
// inline agents have had their time. An error before that means that none was
// stored, unless it says that the server cannot go on. After [ErrChanged], decode them again.
func (n *Node) Submit(ctx context.Context, request Request) (*Result, error) {
	if err := n.Ready(); err != nil {
		return nil, err
	}
	for {
		if result, err := n.submit(ctx, request, n.Edition()); !errors.Is(err, errOvertaken) {
			return result, err
		}
	}
}

// errOvertaken says that a change has taken effect while a request was being prepared.
var errOvertaken = errors.New("a change has overtaken the request")

func (n *Node) submit(ctx context.Context, request Request, edition *Edition) (*Result, error) {
	if err := edition.claim(request.Submissions); err != nil {
		return nil, err
	}
	answers, err := n.askRemote(ctx, edition, request.Submissions)
	if err != nil {
		return nil, err
	}
	events := len(request.Submissions)
	if n.queued.Add(int64(events))-int64(events) >= maxQueuedEvents || len(n.ops) == cap(n.ops) {
		n.queued.Add(int64(-events))
		return nil, ErrOverloaded
	}
	result := &Result{Receipts: make([]Receipt, events)}
	var standings standings
	var inline *waiter
	err = n.await(&op{events: events, run: func() error {
		if n.Edition() != edition {
			return errOvertaken
		}
		if err := n.checkReplaced(request.Submissions); err != nil {
			return err
		}
		n.noteSource(&request)
		defer answers.install(n.engine)()
		n.agents.waiter = nil
		n.agents.sending = true
		n.receiveAll(&request, result.Receipts)
		inline, n.agents.waiter, n.agents.sending = n.agents.waiter, nil, false
		if request.Wait {
			standings = n.standings()
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	if inline != nil && n.options.Simulation == nil {
		select {
		case <-inline.done:
		case <-time.After(inlineWait):
		case <-ctx.Done():
		}
	}
	if request.Wait {
		err = n.addConsequences(result, standings)
	}
	return result, err
}

func (n *Node) receiveAll(request *Request, receipts []Receipt) {
	var batch [warmEvents]event.Event
	read := map[Place]int64{}
	if request.Floor != nil {
		n.tides.floor = *request.Floor
	}
	for i := range request.Submissions {
		if i%warmEvents == 0 && len(request.Submissions) > 1 {
			n.prefetch(request.Submissions[i:min(i+warmEvents, len(request.Submissions))], batch[:0])
		}
		s := &request.Submissions[i]
		if s.Place.Topic != "" && n.Place().Divided() && n.readBefore(s.Place, read) {
			continue
		}
		if s.Event.History = s.Event.History || request.History; s.Replaces != 0 {
			receipts[i] = n.receiveCorrection(s, request.Actor)
		} else {
			receipts[i] = n.receive(s, Sender)
		}
		n.cascade()
	}
	for at, offset := range read {
		n.tx.Set(at.key(), key(nil).number(uint64(offset)))
	}
	n.tides.floor = event.End
}

func (n *Node) prefetch(submissions []Submission, batch []event.Event) {
	n.ids = n.ids[:0]
	for i := range submissions {
		if s := &submissions[i]; len(s.Problems) == 0 {
			batch = append(batch, s.Event)
			if id := s.Event.ExternalID(); id != "" {
				n.ids = append(n.ids, id)
			}
		}
	}
	n.store.WarmIDs(n.ids)
	n.engine.Warm(batch)
	clear(n.ids)
}

// receive stores an event and gives it to the strategies. Agents get it in the next cascade.
func (n *Node) receive(s *Submission, maker Maker) Receipt {
	e := &s.Event
	if e.Definition == nil {
		e.Definition, e.Data = unknown, nil
	}
	if e.Time == NoTime {
		e.Time = n.engine.Now()
	}
	v := n.engine.Admit(e, s.Problems, n.holderOfID(s.Replaces))
	if s.Place.Topic != "" && (v.Status == event.Rejected || v.Status == event.Errored) {
		s.AddContext(s.Place.context())
	}
	n.appendEvent(store.Event, &Stored{
		Event: *e, Status: v.Status, Messages: v.Messages, Original: v.Original, Replaces: s.Replaces,
		Maker: maker, Raw: s.Raw, Form: s.Form,
	})
	if v.Status == event.Accepted {
		if !e.History {
			n.agents.trigger(e)
		}
		n.tides.note(e, n.tides.floor)
		n.engine.Hand(e)
	}
	return Receipt{e.ID, v.Status, v.Messages, v.Original}
}

func (r Receipt) rejection(name string) error {
	if r.Status != event.Rejected {
		return nil
	}
	return fmt.Errorf("%s was rejected: %s", name, strings.Join(r.Messages, "; "))
}
