package cluster

import (
	"cmp"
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
	// protocol is the name of the group's way of assigning.
	protocol = "eddy-1"
	// maxTries is how often a member may fail to take over before it is another's turn.
	maxTries = 3
)

// A bid is what a member tells the group when it joins.
type bid struct {
	ID, URL string
	// Term is the last that it has heard of, and Owns says that it is that term's owner still.
	Term uint64
	Owns bool
	// Commit is the number of its last commit.
	Commit uint64
	// Failures counts the takeovers that it has just tried in vain.
	Failures int
}

// A roster is what the group has settled. The zero one says that nothing is known.
type roster struct {
	// Term rises whenever an owner has to take over.
	Term    uint64
	Owner   string
	Members []bid
}

func (r roster) sameTerm(other roster) bool { return r.Term == other.Term && r.Owner == other.Owner }

func (r roster) ownerURL() string {
	if i := slices.IndexFunc(r.Members, func(b bid) bool { return b.ID == r.Owner }); i >= 0 {
		return r.Members[i].URL
	}
	return ""
}

// elect leaves the owner in place, or else chooses the member that has the least to catch up on, of those whose turn it is.
func elect(bids []bid) roster {
	r := roster{Members: slices.SortedFunc(slices.Values(bids), func(a, b bid) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.ID, b.ID)) })}
	r.Term = slices.MaxFunc(bids, func(a, b bid) int { return cmp.Compare(a.Term, b.Term) }).Term
	if i := slices.IndexFunc(r.Members, func(b bid) bool { return b.Owns && b.Term == r.Term }); i >= 0 {
		r.Owner = r.Members[i].ID
	} else {
		r.Term, r.Owner = r.Term+1, slices.MaxFunc(r.Members, func(a, b bid) int {
			return cmp.Or(cmp.Compare(b.Failures/maxTries, a.Failures/maxTries), cmp.Compare(a.Commit, b.Commit))
		}).ID
	}
	return r
}

// group is a member's place in the consumer group, and the way in which that assigns. It consumes nothing.
type group struct {
	member *Member
	client *kgo.Client

	mu       sync.Mutex
	lastTerm uint64
}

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
	g = &group{member: m}
	g.client, err = m.Dial(context.Background(), kgo.ConsumerGroup(m.groupName()), kgo.ConsumeTopics(m.topics.journal), kgo.Balancers(g), kgo.WithHooks(g),
		kgo.DisableAutoCommit(), kgo.SessionTimeout(m.limits.session), kgo.RebalanceTimeout(m.limits.session), kgo.HeartbeatInterval(heartbeat),
		kgo.RetryBackoffFn(func(int) time.Duration { return retryPause }))
	return g, err
}

// resign gives up a term, so that this member cannot fence another before the group has spoken again.
func (g *group) resign(r roster) {
	g.member.update(func(s *standing) {
		if s.roster.sameTerm(r) {
			s.roster = roster{}
		}
	})
	if g.member.stopping.Err() == nil {
		g.client.ForceRebalance()
	}
}

func (g *group) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	_ = g.client.LeaveGroupContext(ctx) // If not, its session runs out.
	g.client.Close()
}

func (g *group) OnGroupManageError(err error) {
	g.member.update(func(s *standing) { s.roster = roster{} })
	if !errors.Is(err, context.Canceled) {
		g.member.report(fmt.Errorf("the group %s: %w", g.member.groupName(), err))
	}
}

func (g *group) ProtocolName() string { return protocol }
func (g *group) IsCooperative() bool  { return false }

func (g *group) JoinGroupMetadata(topics []string, _ map[string][]int32, _ int32) []byte {
	m := g.member
	s, _ := m.now()
	g.mu.Lock()
	defer g.mu.Unlock()
	metadata := kmsg.ConsumerMemberMetadata{Topics: topics, UserData: m.key.seal(bid{m.id, m.URL, g.lastTerm, s.roster.Owner == m.id, s.stamp.Number, s.failures})}
	return metadata.AppendTo(nil)
}

func (g *group) ParseSyncAssignment(text []byte) (map[string][]int32, error) {
	var assignment kmsg.ConsumerMemberAssignment
	var r roster
	if assignment.ReadFrom(text) != nil || !g.member.key.open(assignment.UserData, &r) {
		return nil, errSecret
	}
	g.mu.Lock()
	g.lastTerm = r.Term
	g.mu.Unlock()
	g.member.update(func(s *standing) {
		if !s.roster.sameTerm(r) && r.Owner != g.member.id {
			s.problem = nil // One with the group or the last owner is over, and any other comes again.
		}
		s.roster = r
	})
	return nil, nil //nolint:nilnil // It is to consume nothing.
}

func (g *group) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	var bids []bid
	ids := make([]string, len(members))
	for i, member := range members {
		var metadata kmsg.ConsumerMemberMetadata
		var b bid
		if metadata.ReadFrom(member.ProtocolMetadata) == nil && g.member.key.open(metadata.UserData, &b) {
			bids, ids[i] = append(bids, b), b.ID
		}
	}
	r := elect(bids) // There is at least its own.
	all := make(assignments, len(members))
	for i, member := range members {
		one := kmsg.ConsumerMemberAssignment{UserData: g.member.key.seal(r)}
		if ids[i] == r.Owner { // For Kafka's own tools to show.
			one.Topics = []kmsg.ConsumerMemberAssignmentTopic{{Topic: g.member.topics.journal, Partitions: []int32{0}}}
		}
		all[i] = kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: one.AppendTo(nil)}
	}
	return all, map[string]struct{}{g.member.topics.journal: {}}, nil
}

type assignments []kmsg.SyncGroupRequestGroupAssignment

func (a assignments) Balance(map[string]int32) kgo.IntoSyncAssignment            { return a }
func (a assignments) IntoSyncAssignment() []kmsg.SyncGroupRequestGroupAssignment { return a }
