package node

import (
	"cmp"
	"math"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// Follow visits, in order, the accepted events after a position whose names are wanted, history
// too. It returns the position up to which it has gone, which includes an event at which visit
// stopped it. The event is lent, but what it points to stays good.
func (n *Node) Follow(after uint64, wanted func(name string) bool, visit func(*Stored) bool) (reached uint64, err error) {
	var s Stored
	var damage error
	reached = after
	err = n.store.Records(after, func(r *store.Record) bool {
		if r.Kind != store.Event || r.Status != event.Accepted || !wanted(r.Name) {
			reached = r.Position
			return true
		}
		if damage = n.readEvent(r, &s); damage != nil {
			return false
		}
		reached = r.Position
		return visit(&s)
	})
	return reached, cmp.Or(err, damage)
}

// Followed lets retention go up to a position, as far as one of [Links.Followers] is concerned.
func (n *Node) Followed(follower string, position uint64) { n.followed.Store(follower, position) }

func (n *Node) followedTo() uint64 {
	least := uint64(math.MaxUint64)
	for other := range n.Place().Count() {
		if other != n.Place().Own {
			least = min(least, n.outbox.taken[other].Load())
		}
	}
	for _, follower := range n.Edition().links.Followers {
		value, _ := n.followed.Load(follower)
		position, _ := value.(uint64)
		least = min(least, position)
	}
	return least
}
