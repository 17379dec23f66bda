package httpapi

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
)

// keeper returns the partition that has the event, delivery or bundle with an id.
func (a *API) keeper(id uint64) int { return a.mesh.OfID(id) }

// original returns the id by which users know an event of this partition: that of a visitor's original.
func (v view) original(id uint64) uint64 {
	if a := v.api; a.mesh.Divided() && !v.unstored && id != 0 {
		if s, err := a.node.Event(id); err == nil {
			return s.KnownAs()
		}
	}
	return id
}

func (v view) eventID(id uint64) string { return idText(v.original(id)) }

// An inquiry is about one event.
type inquiry[Q any] struct {
	ID uint64
	// Visitor asks about the partition's copy of the event, if it has one.
	Visitor bool
	Role    node.Role
	Query   Q
}

// A finding has what a partition knows of an event, if anything. For a visitor's own id, it has that of the original instead.
type finding[T any] struct {
	Known    *T
	Original uint64
}

// defineInquiry returns a function that gives what describe makes of an event, and then of each of its visitors.
func defineInquiry[Q, T any](a *API, name string, describe func(ctx context.Context, v view, id uint64, query Q) (*T, error),
) func(x *exchange, id uint64, query Q) ([]*T, error) {
	call := mesh.Define(a.mesh, name, func(ctx context.Context, in inquiry[Q]) (f finding[T], err error) {
		v := a.viewOf(in.Role)
		if in.Visitor {
			if in.ID, err = a.node.Visitor(ctx, in.ID); in.ID == 0 || err != nil {
				return f, err
			}
		} else if original := v.original(in.ID); original != in.ID {
			return finding[T]{Original: original}, nil
		}
		f.Known, err = describe(ctx, v, in.ID, in.Query)
		return f, err
	})
	return func(x *exchange, id uint64, query Q) ([]*T, error) {
		in := inquiry[Q]{Role: x.token.Role, Query: query}
		home := finding[T]{Original: id}
		for home.Known == nil {
			var err error
			in.ID = home.Original
			if home, err = call.At(x.context(), a.keeper(in.ID), in); err != nil {
				return nil, err
			}
		}
		in.Visitor = true
		others := map[int]inquiry[Q]{}
		for p := range a.mesh.Count() {
			if p != a.keeper(in.ID) {
				others[p] = in
			}
		}
		all := []*T{home.Known}
		for _, r := range call.Each(x.context(), others) {
			if r.Err != nil {
				return nil, r.Err
			} else if r.Out.Known != nil {
				all = append(all, r.Out.Known)
			}
		}
		return all, nil
	}
}

// byArrival joins lists of several partitions, each in the order of arrival.
func byArrival[P, T any](parts []P, of func(P) []entry[T]) []T {
	entries := slices.Concat(each(parts, of)...)
	if len(parts) > 1 {
		slices.SortStableFunc(entries, func(a, b entry[T]) int { return cmp.Compare(a.Arrival, b.Arrival) })
	}
	return each(entries, func(e entry[T]) T { return e.Value })
}

// byStrategy joins what partitions say of strategies, in the order of names. Those that
// take the event elsewhere, but have not had it yet, get what pending makes.
func byStrategy[T any](lists [][]T, names, elsewhere []string, name func(T) string, pending func(string) T) []T {
	all := append([]T{}, slices.Concat(lists...)...)
	for _, strategy := range elsewhere {
		if !slices.ContainsFunc(all, func(one T) bool { return name(one) == strategy }) {
			all = append(all, pending(strategy))
		}
	}
	if len(lists) > 1 || len(elsewhere) > 0 {
		place := func(one T) uint { return uint(slices.Index(names, name(one))) } // One that is gone comes last.
		slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(place(a), place(b)) })
	}
	return all
}
