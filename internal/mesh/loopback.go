package mesh

import (
	"context"
	"errors"
	"sync"
)

// Loopback is a [Network] within one process, for tests. Between two partitions whose numbers are both
// even, calls are near. All others are encoded.
type Loopback struct{ meshes sync.Map }

// From returns the network as one partition sees it.
func (l *Loopback) From(partition int) Network { return loopbackEnd{l, partition} }

// Set makes a partition reachable, or with nil takes it away.
func (l *Loopback) Set(partition int, m *Mesh) { l.meshes.Store(partition, m) }

func (l *Loopback) mesh(partition int) *Mesh {
	value, _ := l.meshes.Load(partition)
	m, _ := value.(*Mesh)
	return m
}

type loopbackEnd struct {
	*Loopback
	own int
}

func (e loopbackEnd) Near(partition int) *Mesh {
	if e.own%2+partition%2 > 0 {
		return nil
	}
	return e.mesh(partition)
}

func (e loopbackEnd) Send(ctx context.Context, call string, bodies map[int][]byte) map[int]Answer {
	answers := map[int]Answer{}
	var mu sync.Mutex
	var sending sync.WaitGroup
	for partition, body := range bodies {
		sending.Go(func() {
			answer := Answer{Err: errors.New("it has no owner")}
			if m := e.mesh(partition); m != nil {
				answer = Answer{Body: m.Serve(ctx, call, body)}
			}
			mu.Lock()
			defer mu.Unlock()
			answers[partition] = answer
		})
	}
	sending.Wait()
	return answers
}
