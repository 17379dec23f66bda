package httpapi

import (
	"context"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
)

// A cursor is a position in each partition's journal. 0 is the start of a list, in either order.
type cursor []uint64

// parseCursor reads the serial numbers of positions, joined by points. "" and "0" are the start.
func (a *API) parseCursor(text string) (at cursor, err error) {
	if at = make(cursor, a.mesh.Count()); text == "" || text == "0" {
		return at, nil
	}
	positions := strings.SplitN(text, ".", len(at)+1)
	if len(positions) != len(at) {
		return nil, errCursor
	}
	for p, serial := range positions {
		if at[p], err = strconv.ParseUint(serial, 10, 63); err != nil {
			return nil, errCursor
		} else if at[p] != 0 {
			at[p] = partition.Place{Own: p}.ID(at[p])
		}
	}
	return at, nil
}

func (at cursor) append(b []byte) []byte {
	for i, position := range at {
		if i > 0 {
			b = append(b, '.')
		}
		b = strconv.AppendUint(b, partition.Serial(position), 10)
	}
	return b
}

// A list is what all partitions have for a query, merged by arrival.
type list[Q, T any] struct {
	api  *API
	call *mesh.Call[listing[Q], stretch[T]]
}

// A listing asks for up to Limit entries of a list. A partition is asked for those After its own position.
type listing[Q any] struct {
	Query      Q
	Role       node.Role
	Descending bool
	After      uint64
	Limit      int
}

// A stretch is a partition's answer to a listing.
type stretch[T any] struct {
	Entries []entry[T]
	// End is the position to go on from, if it is known to be further than the last entry.
	End  uint64
	More bool
}

type entry[T any] struct {
	Arrival  event.Time
	Position uint64
	Value    T
}

// stretchOf cuts a list that was asked for with one more than the limit.
func stretchOf[S, T any](items []S, limit int, convert func(S) entry[T]) stretch[T] {
	return stretch[T]{Entries: each(items[:min(len(items), limit)], convert), More: len(items) > limit}
}

func defineList[Q, T any](a *API, name string, read func(context.Context, view, listing[Q]) (stretch[T], error)) list[Q, T] {
	return list[Q, T]{a, mesh.Define(a.mesh, name, func(ctx context.Context, l listing[Q]) (stretch[T], error) {
		return read(ctx, a.viewOf(l.Role), l)
	})}
}

// page returns the entries of one request, which are never nil.
func (l list[Q, T]) page(x *exchange, query Q, descending bool, p Page) (values []T, next Cursor, err error) {
	at, err := l.api.parseCursor(p.After)
	if err != nil {
		return nil, next, err
	}
	values = []T{}
	more, err := l.merge(x.context(), listing[Q]{Query: query, Role: x.token.Role, Descending: descending, Limit: p.Limit}, at,
		func(value T) { values = append(values, value) })
	if more {
		next.Next = string(at.append(nil))
	}
	return values, next, err
}

// shareMargin is how many entries a partition is asked for beyond its fair share, so that few have to be asked again.
const shareMargin = 8

// merge visits up to want.Limit entries. It keeps the cursor just past the one that it visits, and after an error too.
func (l list[Q, T]) merge(ctx context.Context, want listing[Q], at cursor, visit func(T)) (more bool, err error) {
	m := merger[Q, T]{call: l.call, want: want, at: at, stretches: make([]stretch[T], len(at)), short: make([]bool, len(at))}
	all := make([]int, len(at))
	for p := range all {
		all[p] = p
	}
	fair := want.Limit / len(at)
	if err := m.fetch(ctx, all, min(want.Limit, fair+fair/2+shareMargin)); err != nil {
		return false, err
	}
	for left := want.Limit; ; left-- {
		first, dry := m.first()
		if dry >= 0 && left > 0 && !m.short[dry] {
			if err := m.fetch(ctx, []int{dry}, min(left, max(want.Limit-left, fair))); err != nil {
				return false, err
			}
			first, dry = m.first()
		}
		if first < 0 || dry >= 0 || left == 0 {
			return first >= 0 || dry >= 0, nil
		}
		s := &m.stretches[first]
		next := s.Entries[0]
		at[first], s.Entries = next.Position, s.Entries[1:]
		visit(next.Value)
		m.pass(first)
	}
}

type merger[Q, T any] struct {
	call      *mesh.Call[listing[Q], stretch[T]]
	want      listing[Q]
	at        cursor
	stretches []stretch[T]
	// short marks the partitions that gave less than was asked. They have done a page's work, and are not asked again.
	short []bool
}

func (m *merger[Q, T]) fetch(ctx context.Context, partitions []int, limit int) error {
	listings := map[int]listing[Q]{}
	for _, p := range partitions {
		one := m.want
		one.After, one.Limit = m.at[p], limit
		listings[p] = one
	}
	results := m.call.Each(ctx, listings)
	for _, p := range partitions {
		s, err := results[p].Out, results[p].Err
		if err != nil {
			return err
		}
		if m.want.Descending && m.at[p] == 0 && len(s.Entries) > 0 { // What it stores later is not for later pages.
			m.at[p] = s.Entries[0].Position + 1
		}
		m.stretches[p], m.short[p] = s, len(s.Entries) < limit
		m.pass(p)
	}
	return nil
}

// pass moves the cursor to the end of a stretch that has no entry left.
func (m *merger[Q, T]) pass(p int) {
	switch s := &m.stretches[p]; {
	case len(s.Entries) > 0:
	case m.want.Descending && !s.More:
		m.at[p] = 1
	case s.End != 0:
		m.at[p] = s.End
	}
}

// first returns the partition whose entry comes next, and one that may have an earlier entry still to fetch. Either may be -1.
func (m *merger[Q, T]) first() (first, dry int) {
	first, dry = -1, -1
	for p := range m.stretches {
		switch s := &m.stretches[p]; {
		case len(s.Entries) == 0 && s.More:
			dry = p
		case len(s.Entries) == 0:
		case first < 0 || s.Entries[0].Arrival < m.stretches[first].Entries[0].Arrival != m.want.Descending:
			first = p
		}
	}
	return first, dry
}
