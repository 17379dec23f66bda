// Package cluster runs the partitions of a project on several machines, with Kafka as the truth.
//
// Each partition is a node like a single machine's. One member, its owner, runs it, and each of its
// commits is a Kafka transaction before it counts. Another, its standby, applies those commits to
// a store of its own. A data folder holds only copies. A member has a seat for every partition, and
// carries the calls between partitions, and from clients to them.
//
// Kafka does all that needs agreement. A consumer group says who should own, and is trusted
// for no more than that. What makes one the owner is the partition's transactional id:
// taking it fences whoever had it, and after that the journal is read to its end.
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
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// DefaultName is the name of a cluster that is given none.
const DefaultName = "eddy"

// DefaultPartitions is how many a new cluster has, unless it is told.
const DefaultPartitions = 16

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
	// ctx is done when the term ends, or the member stops while it opens. An error stops the member, unless ctx is done.
	Open func(ctx context.Context, place partition.Place, dir string, replica store.Replica, network mesh.Network) (Owner, error)

	limits limits
}

// limits are what tests make smaller.
type limits struct {
	// session is how long a silent member stays in the group. Brokers allow no less than 6s by default.
	session time.Duration
	// ownerWait is how long a call waits for its partition to be running.
	ownerWait time.Duration
	// grudge is how long a failure to take over counts against a member.
	grudge time.Duration
	// maxCallBytes bounds what one request carries from partition to partition, and each answer.
	maxCallBytes int
	// A snapshot is due after a partition's share of snapshotBytes in commits, or as many as its data has;
	// or when the oldest commit is snapshotAge old.
	snapshotBytes uint64
	snapshotAge   time.Duration
	// grace is how long commits stay in Kafka although a snapshot has them, for standbys that are away.
	grace, upkeepEvery time.Duration
	// A client whose call is forwarded has stall to take each piece of an answer, and linger to send the rest of a body that has been answered.
	stall, linger time.Duration
	// keyRounds make a weak secret slow to guess from the signatures that Kafka shows.
	keyRounds int
}

var defaultLimits = limits{
	session: 6 * time.Second, ownerWait: 5 * time.Second, grudge: 5 * time.Minute, maxCallBytes: 256 << 20,
	snapshotBytes: 1 << 30, snapshotAge: 24 * time.Hour, grace: time.Hour, upkeepEvery: time.Minute,
	stall: 30 * time.Second, linger: 5 * time.Second, keyRounds: 200_000,
}

// Owner is a partition's running node, with its API.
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
	Config        // With Partitions as the cluster has them.
	id     string // Random: a restarted process is another member.
	key    key
	topics *topics
	folder *folder
	group  *group
	seats  []*seat
	peers  *http.Transport
	// grouping is its trouble with the group.
	grouping trouble
	// snapshotting is held for each snapshot, since the partitions' fall due together.
	snapshotting *semaphore.Weighted
	turn         atomic.Uint32 // Spreads intake over the partitions that run here.

	stopping, draining context.Context
	stop, drain        context.CancelFunc
	done               chan struct{}
	failure            error // Once done is closed.

	updating sync.Mutex
	standing atomic.Pointer[standing]
}

// Join creates the cluster's topics if they are missing, claims the folder, and starts to take part.
func Join(ctx context.Context, c Config) (*Member, error) {
	c.Name, c.limits = cmp.Or(c.Name, DefaultName), cmp.Or(c.limits, defaultLimits)
	m := &Member{
		Config: c, id: rand.Text(), key: newKey(c.Secret, c.Name, c.limits.keyRounds), peers: newTransport(c.Authorities),
		snapshotting: semaphore.NewWeighted(1), done: make(chan struct{}),
	}
	_, _, err := inspectFolder(c.Dir) // Before there are topics, whose number of partitions might not suit an import of it.
	if err != nil {
		return nil, err
	}
	if m.topics, err = openTopics(ctx, c); err != nil {
		return nil, err
	}
	m.Partitions = m.topics.partitions
	if err = m.checkSecret(ctx); err == nil {
		m.folder, err = claimFolder(c.Dir, marker{format, m.topics.journalID, m.Partitions}, c.Log)
	}
	if err != nil {
		m.topics.close()
		return nil, err
	}
	m.standing.Store(&standing{roster: m.noRoster(), owners: make([]Owner, m.Partitions), changed: make(chan struct{})})
	for number, c := range m.folder.copies {
		m.seats = append(m.seats, &seat{member: m, number: number, lane: m.topics.lane(number), copy: c, log: c.log, progress: progress{stamp: c.stamp()}})
	}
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

// Close has its partitions write their checkpoints, and leaves the group, so that their standbys take over at once.
func (m *Member) Close() error {
	m.stop()
	<-m.done
	return m.failure
}

// A fatal error is this machine's own, and would only come again.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func (m *Member) run() {
	defer close(m.done)
	var running errgroup.Group
	for _, s := range m.seats {
		running.Go(func() error {
			err := s.run()
			if m.stop(); err != nil {
				return fmt.Errorf("partition %d: %w", s.number, err)
			}
			return nil
		})
	}
	m.group.keepInformed(m.stopping)
	err := running.Wait()
	m.group.leave()
	m.update(func(s *standing) { s.roster = m.noRoster() })
	m.topics.close()
	m.peers.CloseIdleConnections()
	m.failure = errors.Join(err, m.folder.close())
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
