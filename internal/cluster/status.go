package cluster

import (
	"cmp"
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

// State is what a member is doing with a partition.
type State string

// The states.
const (
	Running State = "running"
	// Recovering is to run it, once it has read the journal and loaded the strategies.
	Recovering State = "recovering"
	// Restoring fetches a snapshot, since it has no copy or one that is too old.
	Restoring  State = "restoring"
	CatchingUp State = "catchingUp"
	// Following has caught up.
	Following   State = "following"
	Unreachable State = "unreachable"
)

const (
	// statusPath is answered only to members.
	statusPath     = "/cluster/node"
	maxStatusBytes = 1 << 20
)

// Survey is what the members of a cluster have said of themselves.
type Survey struct {
	Name       string
	Nodes      []NodeStatus
	Partitions []PartitionStatus
}

// NodeStatus is how one member is doing.
type NodeStatus struct {
	URL, Version, Problem string
	Reachable             bool
}

// PartitionStatus is where a partition is.
type PartitionStatus struct {
	Term uint64
	// Owner and Standby are nil if it has none. Others are on their way in or out.
	Owner, Standby *CopyStatus
	Others         []CopyStatus
	// Newest is the last commit that any of them has.
	Newest store.Stamp
	// Heir is the URL of the member to which it is moving, if any.
	Heir string
	// Settled says that the owner and the standby are in place.
	Settled bool
}

// CopyStatus is how one member is doing with one partition.
type CopyStatus struct {
	URL     string
	State   State
	Stamp   store.Stamp // Of its last commit.
	Problem string
}

// A status is what a member says of itself.
type status struct {
	NodeStatus
	Copies []CopyStatus // By partition.
}

func (m *Member) status() status {
	all := status{NodeStatus: NodeStatus{m.URL, m.Version, m.grouping.problem(), true}}
	standing := m.now()
	for _, other := range standing.roster.Members {
		all.Problem = cmp.Or(all.Problem, standing.present[other.ID].problem())
	}
	for _, s := range m.seats {
		now := s.now()
		all.Copies = append(all.Copies, CopyStatus{m.URL, now.state, now.stamp, s.problem()})
	}
	return all
}

// Survey asks every member of the group how it is doing.
func (m *Member) Survey(ctx context.Context) Survey {
	r := m.now().roster
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	all := make([]status, len(r.Members))
	var asking sync.WaitGroup
	for i, other := range r.Members {
		if other.ID == m.id {
			all[i] = m.status()
			continue
		}
		asking.Go(func() {
			if err := m.ask(ctx, other.URL, &all[i]); err != nil {
				all[i] = status{NodeStatus: NodeStatus{URL: other.URL, Problem: unreachable{other.URL, err}.Error()}}
			}
		})
	}
	asking.Wait()
	survey := Survey{Name: m.Name}
	for _, one := range all {
		survey.Nodes = append(survey.Nodes, one.NodeStatus)
	}
	for p := range r.Partitions {
		survey.Partitions = append(survey.Partitions, r.locate(p, all))
	}
	return survey
}

// locate puts together what the roster's members have said of a partition.
func (r roster) locate(p int, all []status) PartitionStatus {
	placed := r.Partitions[p]
	found := PartitionStatus{Term: placed.Term}
	if placed.Standby == placed.Owner { // Until the two have changed places.
		placed.Standby = placed.Heir
	}
	for i, member := range r.Members {
		c := CopyStatus{URL: member.URL, State: Unreachable}
		if p < len(all[i].Copies) {
			c = all[i].Copies[p]
		}
		if c.Stamp.Number > found.Newest.Number {
			found.Newest = c.Stamp
		}
		if member.ID == placed.Heir {
			found.Heir = member.URL
		}
		switch {
		case member.ID == placed.Owner:
			if c.State != Running && c.State != Restoring && c.State != Unreachable {
				c.State = Recovering
			}
			found.Owner = &c
		case member.ID == placed.Standby:
			c.State, found.Standby = cmp.Or(c.State, CatchingUp), &c
		case c.State != "" && c.State != Unreachable:
			found.Others = append(found.Others, c)
		}
	}
	found.Settled = placed.Settled && found.Owner != nil && found.Owner.State == Running && (found.Standby == nil || found.Standby.State == Following)
	return found
}

func (m *Member) ask(ctx context.Context, url string, into *status) error {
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
		return refusal(answer)
	}
	return json.NewDecoder(io.LimitReader(answer.Body, maxStatusBytes)).Decode(into)
}

// refusal gives another member's reason, if it has one.
func refusal(answer *http.Response) error {
	problem := struct{ Detail string }{"it gives no reason"}
	_ = json.NewDecoder(io.LimitReader(answer.Body, maxStatusBytes)).Decode(&problem)
	return fmt.Errorf("%s: %s", answer.Status, problem.Detail)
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
