package cluster

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.com/eddy/internal/store"
)

// A seat is a member's part in one partition. It has a goroutine, which alone uses the copy.
type seat struct {
	member *Member
	number int
	lane   *lane
	copy   *localCopy
	log    *slog.Logger
	trouble

	mu       sync.Mutex
	progress progress
}

// progress is how a seat is doing.
type progress struct {
	state State       // Empty if it has nothing to do with the partition.
	stamp store.Stamp // Of its last commit.
	// failures counts its takeovers in vain since it last ran the partition. The last was at failed.
	failures int
	failed   time.Time
}

func (s *seat) note(edit func(*progress)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.progress)
}

func (s *seat) enter(state State) { s.note(func(p *progress) { p.state = state }) }

func (s *seat) now() progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress.failures > 0 && time.Since(s.progress.failed) > s.member.limits.grudge {
		s.progress.failures = 0
	}
	return s.progress
}

// A duty is what the roster asks of a seat.
type duty int

const (
	toRest duty = iota
	toOwn
	toFollow
	toDiscard
)

// duty keeps a copy that is no longer wanted up to date, for as long as the partition may yet need it.
func (s *seat) duty(p placing, hasCopy bool) duty {
	switch id := s.member.id; {
	case p.Owner == id:
		return toOwn
	case p.Heir == id || p.Standby == id || hasCopy && !p.Settled:
		return toFollow
	case hasCopy:
		return toDiscard
	}
	return toRest
}

// run does the seat's duties until the member stops, or until an error that is fatal.
func (s *seat) run() error {
	for m := s.member; m.stopping.Err() == nil; {
		var err error
		p, hasCopy := m.now().roster.Partitions[s.number], s.copy.exists()
		if d := s.duty(p, hasCopy); d == toOwn {
			err = s.own(p)
			m.group.resign(s.number, p.Term)
		} else {
			err = s.attend(d, hasCopy)
		}
		if errors.As(err, new(fatal)) {
			return err
		} else if err != nil && !errors.Is(err, errDeposed) && m.stopping.Err() == nil {
			s.report(s.log, err)
			sleep(m.stopping, retryPause)
		}
	}
	return nil
}

// attend does any duty but an owner's, until there is another.
func (s *seat) attend(d duty, hasCopy bool) (err error) {
	ctx, cancel := s.member.until(s.member.stopping, func(now *standing) bool { return s.duty(now.roster.Partitions[s.number], hasCopy) != d })
	defer cancel()
	switch d {
	case toFollow:
		s.enter(CatchingUp)
		_, err = s.follow(ctx, s.standBy(ctx))
		s.enter(CatchingUp)
	case toDiscard:
		err = s.discard(ctx)
	default:
		s.enter("")
		s.forget()
		<-ctx.Done()
	}
	if ctx.Err() == nil || errors.As(err, new(fatal)) {
		return err
	}
	return nil
}

// trouble is the last problem of something that tries again.
type trouble struct {
	mu   sync.Mutex
	last error
}

// report logs a problem, unless it is the same as the last.
func (t *trouble) report(log *slog.Logger, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil || t.last.Error() != err.Error() {
		log.Warn("the cluster has a problem, and this node tries again", "error", err)
	}
	t.last = err
}

func (t *trouble) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = nil
}

func (t *trouble) problem() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil {
		return ""
	}
	return t.last.Error()
}
