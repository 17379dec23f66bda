package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"example.com/eddy/internal/store"
)

// State is what a member is doing.
type State string

// The states.
const (
	Owning State = "owner"
	// Recovering is to be the owner, once it has read the journal and loaded the strategies.
	Recovering State = "recovering"
	Following  State = "standby"
	// Restoring fetches a snapshot, since it has no copy or one that is too old.
	Restoring   State = "restoring"
	Unreachable State = "unreachable"
)

const (
	// statusPath is answered only to members.
	statusPath     = "/cluster/node"
	maxStatusBytes = 64 << 10
)

// Status is how one member is doing.
type Status struct {
	URL, Version string
	State        State
	Stamp        store.Stamp // Of its last commit.
	Problem      string
}

func (m *Member) status() Status {
	s, _ := m.now()
	status := Status{URL: m.URL, Version: m.Version, State: s.state, Stamp: s.stamp}
	if s.problem != nil {
		status.Problem = s.problem.Error()
	}
	return status
}

// Survey asks every member of the group how it is doing, and returns the term too.
func (m *Member) Survey(ctx context.Context) (term uint64, all []Status) {
	s, _ := m.now()
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	all = make([]Status, len(s.roster.Members))
	var asking sync.WaitGroup
	for i, other := range s.roster.Members {
		if other.ID == m.id {
			all[i] = m.status()
			continue
		}
		asking.Go(func() {
			if err := m.ask(ctx, other.URL, &all[i]); err != nil {
				all[i] = Status{URL: other.URL, State: Unreachable, Problem: unreachable{other.URL, err}.Error()}
			}
		})
	}
	asking.Wait()
	return s.roster.Term, all
}

func (m *Member) ask(ctx context.Context, url string, into *Status) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+statusPath, nil)
	if err != nil {
		return err
	}
	m.key.signCall(request, m.URL)
	answer, err := m.peers.RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return errors.New(answer.Status)
	}
	return json.NewDecoder(io.LimitReader(answer.Body, maxStatusBytes)).Decode(into)
}

type unreachable struct {
	url   string
	cause error
}

// Error leaves out the local port, so that a failure that goes on is logged once.
func (u unreachable) Error() string {
	cause := u.cause
	if failure, is := errors.AsType[*net.OpError](cause); is {
		cause = failure.Err
	}
	return fmt.Sprintf("the node %s does not answer (%v): if it is up, check its --advertise and its certificate", u.url, cause)
}
