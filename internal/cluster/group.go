package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// heartbeat bounds how long members take to hear that one has left.
	heartbeat = 250 * time.Millisecond
	// newsEvery is how often a member looks whether it has something to tell the group.
	newsEvery = 25 * time.Millisecond
	// protocol is the name of the group's way of assigning.
	protocol = "eddy-2"
)

// group is a member's place in the consumer group, and the way in which that assigns. It consumes nothing.
type group struct {
	member *Member
	client *kgo.Client

	mu sync.Mutex
	// heard is the last roster's, and said the last bid's.
	heard []placing
	said  []claim
	// resigned has, by partition, the last term that the member has given up.
	resigned []uint64
}

func (m *Member) noRoster() roster { return roster{Partitions: make([]placing, m.Partitions)} }

func (m *Member) groupName() string { return m.Name + ".nodes" }

var errSecret = errors.New("the cluster's other nodes were started with another admin token: give all the same EDDY_TOKEN")

// checkSecret keeps out a member that the others would not trust.
func (m *Member) checkSecret(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	groups, _ := m.topics.admin.DescribeGroups(ctx, m.groupName()) // Without an answer, the group itself will tell.
	for _, other := range groups[m.groupName()].Members {
		if metadata, ok := other.Join.AsConsumer(); ok && len(metadata.UserData) > 0 && !m.key.open(metadata.UserData, new(bid)) {
			return errSecret
		}
	}
	return nil
}

func (m *Member) joinGroup() (g *group, err error) {
	g = &group{member: m, heard: m.noRoster().Partitions, resigned: make([]uint64, m.Partitions)}
	g.client, err = m.Dial(context.Background(), kgo.ConsumerGroup(m.groupName()), kgo.ConsumeTopics(m.topics.journal), kgo.Balancers(g), kgo.WithHooks(g),
		kgo.DisableAutoCommit(), kgo.SessionTimeout(m.limits.session), kgo.HeartbeatInterval(heartbeat),
		kgo.RebalanceTimeout(3*m.limits.session), // The client waits no longer than this for an election, which may wait out a session.
		kgo.RetryBackoffFn(func(int) time.Duration { return retryPause }))
	return g, err
}

// resign gives up a term, so that this member cannot fence another before the group has spoken again.
// One that is stopping leaves the group instead, or it might be chosen again.
func (g *group) resign(partition int, term uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.member.stopping.Err() == nil {
		g.resigned[partition] = term
		g.member.update(g.strike)
	}
}

// strike takes out the terms that have been given up, which a roster still has if its bids are older. It needs the lock.
func (g *group) strike(s *standing) {
	for number, term := range g.resigned {
		if p := &s.roster.Partitions[number]; p.Owner == g.member.id && p.Term == term {
			p.Owner, p.Running, p.Settled = "", false, false
		}
	}
}

// claims needs the lock.
func (g *group) claims() []claim {
	m := g.member
	claims, placed := make([]claim, m.Partitions), m.now().roster.Partitions
	for p, heard := range g.heard {
		now := m.seats[p].now()
		claims[p] = claim{
			Term: heard.Term, Owner: heard.Owner == m.id, Heir: heard.Heir == m.id, Standby: heard.Standby == m.id,
			Holds: placed[p].Owner == m.id, Running: now.state == Running, CaughtUp: now.state == Following,
			Commit: now.stamp.Number, Failures: now.failures,
		}
	}
	return claims
}

// keepInformed calls an election whenever the member's bid would be another, but for its commits.
func (g *group) keepInformed(ctx context.Context) {
	for sleep(ctx, newsEvery) {
		g.mu.Lock()
		same := slices.EqualFunc(g.claims(), g.said, func(now, said claim) bool { now.Commit = said.Commit; return now == said })
		g.mu.Unlock()
		if !same {
			g.client.ForceRebalance()
		}
	}
}

func (g *group) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	_ = g.client.LeaveGroupContext(ctx) // If not, its session runs out.
	g.client.Close()
}

func (g *group) OnGroupManageError(err error) {
	g.member.update(func(s *standing) { s.roster = g.member.noRoster() })
	if !errors.Is(err, context.Canceled) {
		g.member.grouping.report(g.member.Log, fmt.Errorf("the group %s: %w", g.member.groupName(), err))
	}
}

func (g *group) ProtocolName() string { return protocol }
func (g *group) IsCooperative() bool  { return false }

func (g *group) JoinGroupMetadata(topics []string, _ map[string][]int32, _ int32) []byte {
	m := g.member
	g.mu.Lock()
	defer g.mu.Unlock()
	g.said = g.claims()
	metadata := kmsg.ConsumerMemberMetadata{Topics: topics, UserData: m.key.seal(bid{peer{m.id, m.URL}, g.said})}
	return metadata.AppendTo(nil)
}

func (g *group) ParseSyncAssignment(text []byte) (map[string][]int32, error) {
	var assignment kmsg.ConsumerMemberAssignment
	var r roster
	if assignment.ReadFrom(text) != nil || !g.member.key.open(assignment.UserData, &r) {
		return nil, errSecret
	}
	if len(r.Partitions) != g.member.Partitions {
		return nil, fmt.Errorf("another node counts %d partitions, and this one %d: the topics must keep as many as they began with", len(r.Partitions), g.member.Partitions)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.heard = slices.Clone(r.Partitions)
	g.member.update(func(s *standing) { s.roster = r; g.strike(s) })
	g.member.grouping.forget()
	return nil, nil //nolint:nilnil // It is to consume nothing.
}

func (g *group) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	var bids []bid
	ids := make([]string, len(members))
	for i, member := range members {
		var metadata kmsg.ConsumerMemberMetadata
		var b bid
		if metadata.ReadFrom(member.ProtocolMetadata) == nil && g.member.key.open(metadata.UserData, &b) && len(b.Claims) == g.member.Partitions {
			bids, ids[i] = append(bids, b), b.ID
		}
	}
	r := elect(bids) // There is at least its own.
	all, sealed := make(assignments, len(members)), g.member.key.seal(r)
	for i, member := range members {
		owned := kmsg.ConsumerMemberAssignmentTopic{Topic: g.member.topics.journal} // For Kafka's own tools to show.
		for p, placed := range r.Partitions {
			if placed.Owner == ids[i] {
				owned.Partitions = append(owned.Partitions, int32(p))
			}
		}
		one := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{owned}, UserData: sealed}
		all[i] = kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: one.AppendTo(nil)}
	}
	return all, map[string]struct{}{g.member.topics.journal: {}}, nil
}

type assignments []kmsg.SyncGroupRequestGroupAssignment

func (a assignments) Balance(map[string]int32) kgo.IntoSyncAssignment            { return a }
func (a assignments) IntoSyncAssignment() []kmsg.SyncGroupRequestGroupAssignment { return a }
