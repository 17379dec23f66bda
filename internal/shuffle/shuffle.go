// Package shuffle makes a cluster's partitions work as one project.
//
// A request is split by its events' references, and each part is stored by its partition. Every partition
// then pulls from the others' journals what it needs: the events whose key or bundle belongs to it, rows and tokens.
// The leader decides on definitions, and the others follow it, revision by revision.
//
// Nothing here is durable. Whatever must outlive a crash is in a node's commit, so any call can be made again.
package shuffle

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// retryPause is the wait before a call is made again.
const retryPause = 50 * time.Millisecond

// Options tie a shuffle to its program.
type Options struct {
	Log *slog.Logger
	// Assemble returns the project of those definitions, with this program's connections.
	Assemble func([]project.Definition) (*project.Project, error)
	// Apply is [node.Node.Apply], and gives the change its links.
	Apply func(context.Context, node.Change) (*node.Revision, error)
}

// Shuffle is one partition's part in it. With only one partition, its methods are the node's.
type Shuffle struct {
	Options
	mesh *mesh.Mesh
	node *node.Node

	splitter
	puller
	feed
	follower
	pauser

	stopping context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// New defines its calls on a mesh. Until [Shuffle.Start], it can only ask others.
func New(m *mesh.Mesh, options Options) *Shuffle {
	s := &Shuffle{Options: options, mesh: m}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.defineSplitting()
	s.definePulling()
	s.defineChanges()
	s.definePausing()
	return s
}

// Start comes before the mesh is reachable.
func (s *Shuffle) Start(n *node.Node) {
	if s.node = n; s.mesh.Divided() {
		s.running.Go(s.pull)
		s.running.Go(s.keepBacklogs)
	}
}

// Close comes after the mesh's, and before the node's.
func (s *Shuffle) Close() {
	s.stop()
	s.running.Wait()
}

// sleep reports whether to go on.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
