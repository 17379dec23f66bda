package node

import (
	"cmp"
	"sort"

	"example.com/eddy/event"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// PositionBefore returns a cursor after which are the events that arrived from t on.
func (n *Node) PositionBefore(t event.Time) (position uint64, err error) {
	serial := sort.Search(int(partition.Serial(n.Head())), func(serial int) bool {
		later := true
		err = cmp.Or(err, n.store.Records(n.Place().ID(uint64(serial)), func(r *store.Record) bool {
			later = r.Arrival >= t
			return false
		}))
		return later
	})
	return n.Place().ID(uint64(serial)), err
}
