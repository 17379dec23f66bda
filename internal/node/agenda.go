package node

import (
	"bytes"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// agenda is things to do, on disk in time order.
type agenda struct {
	prefix key
	// floor is below every entry that has not been taken, so that a search never wades through deleted ones.
	floor key
	// next is no later than the first of those.
	next event.Time
}

func newAgenda(prefix key) agenda { return agenda{prefix, prefix, event.End} }

func (a *agenda) add(tx *store.Tx, t event.Time, item []byte) {
	k := a.prefix.time(t).with(item)
	tx.Set(k, present)
	if a.next = min(a.next, t); bytes.Compare(k, a.floor) < 0 {
		a.floor = k
	}
}

func (a *agenda) remove(tx *store.Tx, t event.Time, item []byte) {
	tx.Delete(a.prefix.time(t).with(item))
}

// find sets next from the disk.
func (a *agenda) find(tx *store.Tx) { a.take(tx, event.Beginning, 0) }

// take returns up to limit items that are due. They stay on disk until they are removed, in case of a crash.
func (a *agenda) take(tx *store.Tx, now event.Time, limit int) (items [][]byte) {
	a.next = event.End
	floor := a.prefix.end()
	tx.Scan(a.floor, a.prefix.end(), false, func(k, _ []byte) bool {
		if t := timeAt(k[len(a.prefix):]); t > now || len(items) == limit {
			a.next, floor = t, bytes.Clone(k)
			return false
		}
		items = append(items, bytes.Clone(k[len(a.prefix)+8:]))
		return true
	})
	a.floor = floor
	return items
}
