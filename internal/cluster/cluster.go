// Package cluster runs one node's data on several machines, with Kafka as the truth.
//
// One member, the owner, runs the node. Each of its commits is a Kafka transaction
// before it counts. The others are standbys: they apply those commits to stores
// of their own, and forward HTTP calls to the owner. A data folder is only a copy.
//
// Kafka does all that needs agreement. A consumer group says who should own, and
// is trusted for no more than that. What makes one the owner is the transactional
// id: taking it fences whoever had it, and after that the journal is read to its end.
// So a member that wrongly thinks it owns can acknowledge nothing.
//
// Any error ends the owner's term, and the next begins from what is durable. A crash,
// a frozen process, a lost broker and an unknown commit outcome are one path.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// DefaultName is the name of a cluster that is given none.
const DefaultName = "eddy"

// retryPause is the wait after Kafka has failed.
const retryPause = 250 * time.Millisecond

// Config says which cluster to join, and as what.
type Config struct {
	Dial kafka.Dialer
	Name string
	// URL is where the other members reach this one.
	URL string
	// Secret is the same on all members. They know each other by it.
	Secret string
	// Authorities, if not nil, sign the other members' certificates.
	Authorities *x509.CertPool
	Dir         string
	Version     string
	Log         *slog.Logger
	// Partitions is how many a new cluster has. If it is not zero, one that exists must have as many.
	Partitions int
	// Open starts a partition's node on a folder that has all that the partition has committed. Several may open at once.
	// It gives up when ctx is done, which is also so once it has returned.
	Open func(ctx context.Context, place partition.Place, dir string, replica store.Replica, network mesh.Network) (Owner, error)

	limits limits
}

// limits are what tests make smaller.
type limits struct {
	// session is how long a silent member stays in the group. Brokers allow no less than 6s by default.
	session time.Duration
	// A snapshot is due after snapshotBytes of commits, or as many as the data has; or when the oldest commit is snapshotAge old.
	snapshotBytes uint64
	snapshotAge   time.Duration
	// grace is how long commits stay in Kafka although a snapshot has them, for standbys that are away.
	grace, upkeepEvery time.Duration
	// A client of a standby has stall to take each piece of an answer, and linger to send the rest of a body that has been answered.
	stall, linger time.Duration
	// keyRounds make a weak secret slow to guess from the signatures that Kafka shows.
	keyRounds int
}

var defaultLimits = limits{
	session: 6 * time.Second, snapshotBytes: 1 << 30, snapshotAge: 24 * time.Hour, grace: time.Hour, upkeepEvery: time.Minute,
	stall: 30 * time.Second, linger: 5 * time.Second, keyRounds: 200_000,
}

// Owner is a running node with its API.
type Owner interface {
	http.Handler
	// Mesh takes the other partitions' calls. Close closes it.
	Mesh() *mesh.Mesh
	// Drain ends its live tails.
	Drain()
	// Done is closed when it cannot go on.
	Done() <-chan struct{}
	Close() error
	// Snapshot writes a backup, and Size returns about how large one is.
	Snapshot(w io.Writer) error
	Size() uint64
}

// Member is one process of a cluster. Its methods may be called from any goroutine.
type Member struct {
	Config
	id     string // Random: a restarted process is another member.
	key    key
	topics *topics
	folder *folder
	group  *group
	peers  *http.Transport

	stopping, draining context.Context
	stop, drain        context.CancelFunc
	done               chan struct{}
	failure            error // Once done is closed.

	mu       sync.Mutex
	standing standing
	// changed is done once the roster's term or the owner is another.
	changed context.Context
	change  context.CancelFunc
}

// standing is what a member knows and does at one moment.
type standing struct {
	roster  roster
	owner   Owner // Not nil while this member runs the node.
	state   State
	stamp   store.Stamp // Of its last commit.
	problem error
	// failures counts its takeovers since it last owned, or applied a commit.
	failures int
}

// Join creates the cluster's topics if they are missing, claims the folder, and starts to take part.
func Join(ctx context.Context, c Config) (*Member, error) {
	c.Name, c.limits = cmp.Or(c.Name, DefaultName), cmp.Or(c.limits, defaultLimits)
	m := &Member{Config: c, id: rand.Text(), key: newKey(c.Secret, c.Name, c.limits.keyRounds), peers: newTransport(c.Authorities), done: make(chan struct{})}
	m.standing.state = Following
	m.changed, m.change = context.WithCancel(context.Background())
	var err error
	if m.topics, err = openTopics(ctx, c); err != nil {
		return nil, err
	}
	if err = m.checkSecret(ctx); err == nil {
		m.folder, err = claimFolder(c.Dir, m.topics.journalID, c.Log)
	}
	if err != nil {
		m.topics.close()
		return nil, err
	}
	m.standing.stamp = m.folder.stamp()
	if m.group, err = m.joinGroup(); err != nil {
		m.topics.close()
		return nil, errors.Join(err, m.folder.close())
	}
	m.stopping, m.stop = context.WithCancel(context.Background())
	m.draining, m.drain = context.WithCancel(m.stopping)
	go m.run()
	return m, nil
}

// Done is closed when the member has stopped: after Close, or because it could not go on. In that case, Close returns the cause.
func (m *Member) Done() <-chan struct{} { return m.done }

// Drain ends live tails, those that it forwards too, and makes /readyz fail.
func (m *Member) Drain() { m.drain() }

// Close has an owner write its checkpoints, and leaves the group, so that another takes over at once.
func (m *Member) Close() error {
	m.stop()
	<-m.done
	return m.failure
}

func (m *Member) now() (s standing, changed context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.standing, m.changed
}

func (m *Member) update(edit func(*standing)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.standing
	if edit(&m.standing); m.standing.owner != before.owner || !m.standing.roster.sameTerm(before.roster) {
		m.change()
		m.changed, m.change = context.WithCancel(context.Background())
	}
}

// until returns a context that is done once something holds of the roster's term or the owner.
func (m *Member) until(parent context.Context, holds func(standing) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		for s, changed := m.now(); !holds(s) && ctx.Err() == nil; s, changed = m.now() {
			select {
			case <-changed.Done():
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// A fatal error is this machine's own, and would only come again.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func (m *Member) run() {
	defer close(m.done)
	for m.stopping.Err() == nil && m.failure == nil {
		var err error
		if s, _ := m.now(); s.roster.Owner == m.id {
			err = m.own(s.roster)
			m.group.resign(s.roster)
		} else {
			err = m.standBy()
		}
		if errors.As(err, new(fatal)) {
			m.failure = err
		} else if err != nil && m.stopping.Err() == nil {
			m.report(err)
			sleep(m.stopping, retryPause)
		}
	}
	m.group.leave()
	m.topics.close()
	m.peers.CloseIdleConnections()
	m.failure = errors.Join(m.failure, m.folder.close())
}

// report logs a problem, unless it is the same as the last.
func (m *Member) report(err error) {
	m.update(func(s *standing) {
		if s.problem == nil || s.problem.Error() != err.Error() {
			m.Log.Warn("the cluster has a problem, and this node tries again", "error", err)
		}
		s.problem = err
	})
}

// standBy follows the journal until this member is to own it.
func (m *Member) standBy() error {
	ctx, cancel := m.until(m.stopping, func(s standing) bool { return s.roster.Owner == m.id })
	defer cancel()
	if _, err := m.follow(ctx, Following, 0); ctx.Err() == nil || errors.As(err, new(fatal)) {
		return err
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
