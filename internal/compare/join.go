package compare

import (
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// A Part is the comparison of one partition's keys, as a reader may see it, with what it takes to [Join] it to the others.
// That is not masked, and so is not for the reader.
type Part struct {
	Comparison Comparison
	// Until is the end of its range.
	Until event.Time
	// HidesKeys says that one of its sides would mask them.
	HidesKeys bool
	// The ranks are rows in wire form, by which its keys and its samples of each kind are ordered.
	KeyRanks    [][]byte
	SampleRanks [3][][]byte
}

func (s *Samples) kinds() [3]*[]Sample { return [3]*[]Sample{&s.Added, &s.Lost, &s.Altered} }

// Part is [Outcome.Comparison] for one partition of several.
func (o *Outcome) Part(mask Mask) Part {
	p := Part{Comparison: o.Comparison(mask), Until: o.times.To, HidesKeys: o.hidesKeys(mask)}
	for _, k := range o.keys {
		p.KeyRanks = append(p.KeyRanks, wire.AppendRow(nil, []event.Value{event.IntValue(-int64(k.changed())), k.value}))
	}
	var altered []*event.Event
	for _, both := range o.alterings {
		altered = append(altered, both[New])
	}
	for kind, alerts := range [3][]*event.Event{o.samples[New], o.samples[Old], altered} {
		for _, e := range alerts {
			rank := append([]event.Value{event.IntValue(int64(e.Time)), e.Sender().Reference}, e.Data...)
			p.SampleRanks[kind] = append(p.SampleRanks[kind], wire.AppendRow(nil, rank))
		}
	}
	return p
}

// Join returns the comparison of all parts' keys. No two may share a key.
func Join(parts []Part) Comparison {
	first := &parts[0].Comparison
	c := Comparison{Strategy: first.Strategy, Against: first.Against, Baseline: first.Baseline, From: first.From, Days: []DayCounts{}}
	days, until, hidesKeys := map[string]Counts{}, event.Beginning, false
	var notes [][]string
	var keys ranking[KeyCounts]
	var samples [3]ranking[Sample]
	for i := range parts {
		p, own := &parts[i], &parts[i].Comparison
		c.Add(own.Counts)
		c.Altered, c.ChangedKeys, notes, hidesKeys = c.Altered+own.Altered, c.ChangedKeys+own.ChangedKeys, append(notes, own.Notes), hidesKeys || p.HidesKeys
		if own.Baseline != c.Baseline {
			c.Baseline = "rehearsed"
		}
		if p.Until > until {
			until, c.To = p.Until, own.To
		}
		for _, day := range own.Days {
			day.Add(days[day.Day])
			days[day.Day] = day.Counts
		}
		keys.add(own.Keys, p.KeyRanks)
		for kind, list := range own.Samples.kinds() {
			samples[kind].add(*list, p.SampleRanks[kind])
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		c.Days = append(c.Days, DayCounts{day, days[day]})
	}
	c.Keys, c.Notes = keys.top(MaxListedKeys), JoinNotes(notes)
	for kind, list := range c.Samples.kinds() {
		*list = samples[kind].top(MaxSamples)
	}
	if hidesKeys { // A partition that has no alert of the side that masks them cannot know.
		c.hideKeys()
	}
	return c
}

func (c *Comparison) hideKeys() {
	hide := func(key *string) {
		if *key != "" {
			*key = event.Mask
		}
	}
	for i := range c.Keys {
		hide(&c.Keys[i].Key)
	}
	for _, list := range c.Samples.kinds() {
		for i := range *list {
			hide(&(*list)[i].Key)
		}
	}
}

type ranking[T any] []ranked[T]

type ranked[T any] struct {
	item T
	rank []event.Value
}

func (r *ranking[T]) add(items []T, ranks [][]byte) {
	for i, item := range items {
		row := wire.NewReader(ranks[i])
		*r = append(*r, ranked[T]{item, row.Row()})
	}
}

func (r *ranking[T]) top(limit int) []T {
	slices.SortStableFunc(*r, func(a, b ranked[T]) int { return slices.CompareFunc(a.rank, b.rank, event.Value.Compare) })
	items := make([]T, min(len(*r), limit))
	for i := range items {
		items[i] = (*r)[i].item
	}
	return items
}
