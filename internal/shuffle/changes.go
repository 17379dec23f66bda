package shuffle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
)

// A change is proposed to all partitions, and each warms it. The leader's taking effect decides it. The others learn that from
// its journal, so one that has lost its warming, or never had the proposal, begins again from the leader's revision.

const (
	// answerWithin is how long the leader and a partition wait for each other before they look at other things.
	answerWithin = 100 * time.Millisecond
	// proposalLease is how long a warmed change waits without word from the leader.
	proposalLease = time.Minute
)

// A Revision is the leader's project, as another partition needs it.
type Revision struct {
	// Base is the number of the one before.
	Base        uint64
	Definitions []project.Definition
	node.Authorship
	Identity string
}

func (r *Revision) digest() string {
	sorted := slices.SortedFunc(slices.Values(r.Definitions), func(a, b project.Definition) int { return cmp.Compare(a.String(), b.String()) })
	text, _ := json.Marshal(Revision{Base: r.Base, Definitions: sorted, Authorship: r.Authorship}) // It is strings and a number.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// A proposal has its revision only for a partition that has asked for it. One without a digest withdraws the last.
type proposal struct {
	Digest   string
	Revision *Revision
}

type vote struct{ Known, Warmed bool }

type follower struct {
	propose  *mesh.Call[proposal, vote]
	revision *mesh.Call[uint64, Revision]

	jobMu sync.Mutex
	job   *job
}

// A job is a change that a partition other than the leader is making.
type job struct {
	digest string
	base   uint64
	cancel context.CancelFunc
	// asked is raised at each word from the leader.
	asked                 chan struct{}
	warmed, decided, done chan struct{}
	err                   error // Once it is done.
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *Shuffle) defineChanges() {
	s.propose = mesh.Define(s.mesh, "propose", s.consider)
	s.revision = mesh.Define(s.mesh, "revision", func(_ context.Context, base uint64) (r Revision, err error) {
		if r = (Revision{Base: base, Identity: s.node.Identity()}); base >= s.node.Edition().Revision { // The project is still empty.
			return r, nil
		}
		stored, err := s.node.Revision(base + 1)
		if err == nil {
			r.Authorship = stored.Authorship
			r.Definitions, err = s.node.Texts(base + 1)
		}
		return r, err
	})
}

// Beginning returns the change with which a partition other than the leader starts: its own project or, if it has none, the leader's first.
func (s *Shuffle) Beginning(ctx context.Context, n *node.Node) (c node.Change, err error) {
	var r Revision
	if revision := n.Edition().Revision; revision > 0 {
		r.Definitions, err = n.Texts(revision)
	} else {
		for again := true; again; again = errors.Is(err, node.ErrClosed) && sleep(ctx, retryPause) {
			r, err = s.revision.At(ctx, partition.Leader, 0)
		}
	}
	if err == nil {
		c.Project, err = s.Assemble(r.Definitions)
	}
	c.Authorship, c.Identity = r.Authorship, r.Identity
	return c, err
}

// Lead is [node.Node.Apply] for the whole cluster. While a partition is away, the change waits.
func (s *Shuffle) Lead(ctx context.Context, c node.Change) (*node.Revision, error) {
	if !s.mesh.Divided() {
		return s.Apply(ctx, c)
	}
	proposing, stop := context.WithCancelCause(ctx)
	var canvassing sync.WaitGroup
	live, warmed, agreed := s.node.Edition(), make(chan struct{}), make(chan struct{})
	agree := func(ctx context.Context) {
		if !closed(warmed) || closed(agreed) {
			return
		}
		var err error
		if rekeys(live.Project, c.Project) || rebundles(live.Project, c.Project) || s.node.DropsRoutes(c.Project) {
			err = s.drain(ctx, live)
		}
		if err == nil && s.Settle(ctx) == nil { // What was sent before the change is to meet the versions before it.
			close(agreed)
		}
	}
	canvassing.Go(func() {
		stop(s.canvass(proposing, &Revision{Base: live.Revision, Definitions: c.Project.Definitions(), Authorship: c.Authorship}, agree))
	})
	c.Agreed = func(context.Context) (bool, error) {
		if !closed(warmed) {
			close(warmed)
		}
		select {
		case <-agreed:
		case <-time.After(answerWithin):
		}
		return closed(agreed), nil
	}
	revision, err := s.Apply(proposing, c)
	err = cmp.Or(context.Cause(proposing), err)
	stop(nil)
	if canvassing.Wait(); revision == nil {
		_, _ = s.propose.All(s.stopping, proposal{}) // Or else its lease runs out.
		return nil, err
	}
	_ = s.Settle(ctx) // One that is away follows when it is back.
	return revision, nil
}

// canvass calls agree whenever all the others have warmed the revision. It goes on until one refuses it, or ctx is done.
func (s *Shuffle) canvass(ctx context.Context, r *Revision, agree func(context.Context)) error {
	digest, proposals := r.digest(), map[int]proposal{}
	for other := 1; other < s.mesh.Count(); other++ {
		proposals[other] = proposal{digest, r}
	}
	for ctx.Err() == nil {
		warmed := 0
		for other, answer := range s.propose.Each(ctx, proposals)[1:] {
			switch other++; {
			case answer.Err != nil && !errors.Is(answer.Err, node.ErrClosed) && ctx.Err() == nil:
				return node.Refuse(node.ErrConflict, "partition %d cannot make the change: %v", other, answer.Err)
			case answer.Out.Warmed:
				warmed++
			}
			if proposals[other] = (proposal{Digest: digest}); !answer.Out.Known {
				proposals[other] = proposal{digest, r}
			}
		}
		if warmed == s.mesh.Others {
			agree(ctx)
		}
		sleep(ctx, retryPause)
	}
	return nil
}

// consider answers a proposal.
func (s *Shuffle) consider(ctx context.Context, p proposal) (vote, error) {
	if p.Digest == "" {
		s.paused.Store(nil)
	}
	j := s.jobFor(p, false)
	if j == nil {
		return vote{}, nil
	}
	select {
	case j.asked <- struct{}{}:
	default:
	}
	select {
	case <-j.warmed:
	case <-j.done:
	case <-time.After(answerWithin):
	case <-ctx.Done():
	}
	if closed(j.done) && j.err != nil {
		s.jobFor(proposal{}, false)
		return vote{}, j.err
	}
	return vote{true, closed(j.warmed)}, nil
}

// jobFor returns the job of a proposal, starting it in place of another if it can; or else nil.
func (s *Shuffle) jobFor(p proposal, decided bool) *job {
	s.jobMu.Lock()
	defer s.jobMu.Unlock()
	switch j := s.job; {
	case j != nil && j.digest == p.Digest && (!decided || !closed(j.done)):
	case j != nil && closed(j.decided) && !closed(j.done):
		return nil
	default:
		if s.job = nil; j != nil {
			j.cancel()
			<-j.done
		}
		if p.Revision == nil || p.Revision.Base != s.node.Edition().Revision {
			return nil
		}
		s.job = s.start(p)
	}
	if decided && !closed(s.job.decided) {
		close(s.job.decided)
	}
	return s.job
}

func (s *Shuffle) start(p proposal) *job {
	ctx, cancel := context.WithCancel(s.stopping)
	j := &job{
		digest: p.Digest, base: p.Revision.Base, cancel: cancel,
		asked: make(chan struct{}, 1), warmed: make(chan struct{}), decided: make(chan struct{}), done: make(chan struct{}),
	}
	askedAt := time.Now()
	agreed := func(context.Context) (bool, error) {
		if !closed(j.warmed) {
			close(j.warmed)
		}
		select {
		case <-j.decided:
			return true, nil
		case <-j.asked:
			askedAt = time.Now()
		case <-time.After(answerWithin):
		}
		if time.Since(askedAt) > proposalLease {
			return false, node.ErrClosed // If the leader still wants it, it proposes it again.
		}
		return false, nil
	}
	s.running.Go(func() {
		defer s.hurry()
		defer close(j.done)
		defer cancel()
		next, err := s.Assemble(p.Revision.Definitions)
		if err == nil {
			_, err = s.Apply(ctx, node.Change{Project: next, Authorship: p.Revision.Authorship, Agreed: agreed})
		}
		j.err = err
	})
	return j
}

// follow sets the leader's next revision going, once this partition has taken all that came before it.
func (s *Shuffle) follow(base uint64) (failure error) {
	s.jobMu.Lock()
	last := s.job
	s.jobMu.Unlock()
	if last != nil && last.base == base && closed(last.decided) {
		if !closed(last.done) || last.err == nil {
			return nil
		}
		failure = fmt.Errorf("the leader's revision %d: %w", base+1, last.err)
		sleep(s.stopping, time.Second)
	}
	r, err := s.revision.At(s.stopping, partition.Leader, base)
	if err == nil {
		s.node.Decide(base + 1)
		s.jobFor(proposal{r.digest(), &r}, true)
	}
	return cmp.Or(err, failure)
}
