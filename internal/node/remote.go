package node

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

// remoteCalls is how many rows one request fetches at once.
const remoteCalls = 16

// answers is what remote tables have said to one request or delivery.
type answers map[string]map[string]strategy.Answer

func (a answers) add(q *strategy.Question, row []event.Value, err error) {
	if a[q.Table.Name] == nil {
		a[q.Table.Name] = map[string]strategy.Answer{}
	}
	answer := strategy.Answer{}
	if err != nil {
		answer.Err = fmt.Errorf("the table %s has not answered: %w", q.Table.Name, err)
	} else if row != nil {
		answer.Row = event.ObjectValue(row)
	}
	a[q.Table.Name][q.Key] = answer
}

// install shows the answers to lookups, until the function that it returns is called.
func (a answers) install(e *engine.Engine) (remove func()) {
	for table, rows := range a {
		e.Table(table).Answers = rows
	}
	return func() {
		for table := range a {
			e.Table(table).Answers = nil
		}
	}
}

// askRemote fetches the rows that enriching the submissions needs, so that the
// loop never waits for a connection. One lookup's key may come from another's
// row, so it asks in rounds. An event whose row cannot be had ends in error.
func (n *Node) askRemote(ctx context.Context, edition *Edition, submissions []Submission) (answers, error) {
	asks := func(s Submission) bool { return len(s.Problems) == 0 && edition.engine.AsksRemote(s.Event.Definition) }
	if !slices.ContainsFunc(submissions, asks) {
		return nil, nil
	}
	all := answers{}
	for {
		var questions []*strategy.Question
		err := n.do(func() error {
			if n.Edition() != edition {
				return errOvertaken
			}
			defer all.install(n.engine)()
			for i := range submissions {
				if !asks(submissions[i]) {
					continue
				}
				e := submissions[i].Event
				e.Arrival = n.engine.Now()
				if q := n.engine.Question(&e); q != nil {
					all.add(q, nil, context.Canceled) // So that it is asked once.
					questions = append(questions, q)
					all.install(n.engine)
				}
			}
			return nil
		})
		if err != nil || len(questions) == 0 {
			return all, err
		}
		if fetch(ctx, edition.links.Caller, questions, all); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// maxRemoteFailures is how many of one request's questions may fail before the rest are not asked.
const maxRemoteFailures = 4 * remoteCalls

func fetch(ctx context.Context, caller Caller, questions []*strategy.Question, into answers) {
	var group errgroup.Group
	var mu sync.Mutex
	var failures []error
	group.SetLimit(remoteCalls)
	for _, q := range questions {
		group.Go(func() error {
			mu.Lock()
			defer mu.Unlock()
			if len(failures) >= maxRemoteFailures {
				into.add(q, nil, failures[0])
				return nil
			}
			mu.Unlock()
			answer, err := caller.Call(ctx, &agent.Call{Question: q})
			mu.Lock()
			if into.add(q, answer.Row, err); err != nil {
				failures = append(failures, err)
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are answers.
}
