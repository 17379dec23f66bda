package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/eddy/internal/mesh"
)

// A call that was not delivered is tried again after a pause, which doubles, or once the standing has changed.
const firstPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond

var (
	errNoOwner  = errors.New("it has no owner that is ready")
	errStopping = errors.New("this node is stopping")
	errGone     = errors.New("its node has left the cluster")
)

// Near is as [mesh.Network] says.
func (m *Member) Near(partition int) *mesh.Mesh {
	if owner := m.now().owners[partition]; owner != nil {
		return owner.Mesh()
	}
	return nil
}

// Send is as [mesh.Network] says. It makes one request to each member that has some of the partitions.
func (m *Member) Send(ctx context.Context, call string, bodies map[int][]byte) map[int]mesh.Answer {
	d := &dispatch{member: m, call: call, deadline: time.Now().Add(m.limits.ownerWait), answers: make(map[int]mesh.Answer, len(bodies))}
	parcels := make([]parcel, 0, len(bodies))
	for partition, body := range bodies {
		parcels = append(parcels, parcel{partition, body})
	}
	d.route(ctx, parcels, firstPause)
	d.sending.Wait()
	return d.answers
}

// A parcel is a body for a partition.
type parcel struct {
	partition int
	body      []byte
}

// A dispatch is one Send. Each of its parcels is with one goroutine until it has an answer.
type dispatch struct {
	member   *Member
	call     string
	deadline time.Time // For finding an owner.
	sending  sync.WaitGroup

	mu      sync.Mutex
	answers map[int]mesh.Answer
}

func (d *dispatch) settle(answer mesh.Answer, parcels ...parcel) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range parcels {
		d.answers[p.partition] = answer
	}
}

// route starts parcels on their way to where their partitions are now.
func (d *dispatch) route(ctx context.Context, parcels []parcel, pause time.Duration) {
	m, s := d.member, d.member.now()
	remote := map[*presence][]parcel{}
	for _, p := range parcels {
		if owner := s.owners[p.partition]; owner != nil {
			d.sending.Go(func() { d.settle(mesh.Answer{Body: owner.Mesh().Serve(ctx, d.call, p.body)}, p) })
		} else if len(p.body) > m.limits.maxCallBytes {
			d.settle(mesh.Answer{Err: m.tooLarge(len(p.body))}, p)
		} else {
			to := m.elsewhere(s, p.partition)
			remote[to] = append(remote[to], p)
		}
	}
	again := func(cause error, parcels ...parcel) {
		d.sending.Go(func() { d.retry(ctx, s, parcels, pause, cause) })
	}
	for to, parcels := range remote {
		if to == nil {
			again(errNoOwner, parcels...)
			continue
		}
		for len(parcels) > 0 {
			count, bytes := 0, 0
			for ; count < len(parcels) && bytes+len(parcels[count].body) <= m.limits.maxCallBytes; count++ {
				bytes += len(parcels[count].body)
			}
			load := parcels[:count]
			d.sending.Go(func() { d.deliver(ctx, to, load, again) })
			parcels = parcels[count:]
		}
	}
}

func (m *Member) tooLarge(bytes int) error {
	return fmt.Errorf("%d bytes cannot cross between nodes, where the limit is %d", bytes, m.limits.maxCallBytes)
}

// retry is for parcels that have surely not been delivered.
func (d *dispatch) retry(ctx context.Context, tried *standing, parcels []parcel, pause time.Duration, cause error) {
	if left := time.Until(d.deadline); left > 0 {
		select {
		case <-tried.changed:
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
		}
		if d.member.stopping.Err() != nil { // Its partitions would wait for each other.
			cause = errStopping
		} else if ctx.Err() == nil {
			d.route(ctx, parcels, min(2*pause, longestPause))
			return
		}
	}
	d.settle(mesh.Answer{Err: cmp.Or(ctx.Err(), cause)}, parcels...)
}
