// Package mesh lets the partitions of a cluster call each other.
//
// Every partition defines the same calls, each once. A call to a partition in the same process is a
// function call, so what it takes and gives must not be changed afterwards. Any other is encoded.
// On one machine there is one partition, and every call is the function itself.
package mesh

import (
	"context"
	"sync"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
)

// Network reaches the other partitions.
type Network interface {
	// Near returns the mesh of a partition that runs in this process, or nil.
	Near(partition int) *Mesh
	// Send has each partition's [Mesh.Serve] take its body, all at once, and returns an answer for each.
	// It waits a few seconds for a partition that has no owner, and never delivers a body twice.
	Send(ctx context.Context, call string, bodies map[int][]byte) map[int]Answer
}

// Answer is what [Mesh.Serve] has returned, or else why it could not be had. The call may then have been carried out.
type Answer struct {
	Body []byte
	Err  error
}

// Mesh is one partition's calls. Define them all before it is reachable.
type Mesh struct {
	partition.Place
	network Network
	calls   map[string]served

	mu      sync.Mutex
	running sync.WaitGroup
	closing context.Context
	close   context.CancelFunc
}

type served interface {
	serve(ctx context.Context, body []byte) ([]byte, error)
}

// New returns the mesh of a partition. The only one needs no network.
func New(place partition.Place, network Network) *Mesh {
	m := &Mesh{Place: place, network: network, calls: map[string]served{}}
	m.closing, m.close = context.WithCancel(context.Background())
	return m
}

// Serve answers a call that has come through a [Network]. Its errors are in the answer.
func (m *Mesh) Serve(ctx context.Context, call string, body []byte) []byte {
	c := m.calls[call]
	if c == nil {
		return encodeAnswer(nil, node.Refuse(node.ErrClosed, "partition %d does not know the call %.100q: finish upgrading the cluster's nodes", m.Own, call))
	}
	return encodeAnswer(c.serve(ctx, body))
}

// Close cancels the calls that other partitions are making to this one, waits for them, and refuses later ones.
func (m *Mesh) Close() {
	m.mu.Lock()
	m.close()
	m.mu.Unlock()
	m.running.Wait()
}

// host runs another partition's call.
func (m *Mesh) host(ctx context.Context, run func(context.Context) error) error {
	m.mu.Lock()
	if m.closing.Err() != nil {
		m.mu.Unlock()
		return unavailable(m.Own, node.ErrClosed)
	}
	m.running.Add(1)
	m.mu.Unlock()
	defer m.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.closing, cancel)()
	err := run(ctx)
	if err != nil && m.closing.Err() != nil {
		return unavailable(m.Own, node.ErrClosed)
	}
	return err
}

func unavailable(partition int, cause error) error {
	return node.Refuse(node.ErrClosed, "partition %d has not answered (%v), and may have done what was asked: try again in a moment, and give events their ids", partition, cause)
}
