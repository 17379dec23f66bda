package httpapi

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
)

// totals are those of one partition, or the sum of all.
type totals struct {
	*node.Stats
	Topics map[string]TopicStats
}

// A tallying asks for the tallies of the days in [From, To). A partition gives up after Limit, and one more.
type tallying struct {
	From, To      event.Time
	Event, Source string
	Limit         int
}

// sums are the calls whose answers are added up.
type sums struct {
	totals  *mesh.Call[none, totals]
	tallies *mesh.Call[tallying, []*node.Tally]
}

func (a *API) defineSums() {
	a.sums.totals = mesh.Define(a.mesh, "api.totals", func(context.Context, none) (totals, error) {
		stats, err := a.node.Stats()
		return totals{stats, a.topics()}, err
	})
	a.sums.tallies = mesh.Define(a.mesh, "api.tallies", func(_ context.Context, in tallying) (tallies []*node.Tally, err error) {
		err = a.node.Tallies(in.From, in.To, func(t *node.Tally) bool {
			if name := cmp.Or(t.Event, unknownEvent); cmp.Or(in.Event, name) == name && cmp.Or(in.Source, t.Source) == t.Source {
				tallies = append(tallies, t)
			}
			return len(tallies) <= in.Limit
		})
		return tallies, err
	})
}

func (a *API) totals(ctx context.Context) (totals, error) {
	parts, err := a.sums.totals.All(ctx, none{})
	if err != nil {
		return totals{}, err
	}
	sum := totals{parts[0].Stats, map[string]TopicStats{}}
	maps.Copy(sum.Topics, parts[0].Topics)
	for _, part := range parts[1:] {
		sum.Add(part.Stats)
		for name, topic := range part.Topics {
			sum.Topics[name] = sum.Topics[name].plus(topic)
		}
	}
	return sum, nil
}

// topicStates go from best to worst.
var topicStates = []string{"running", "connecting", "failing"}

func (t TopicStats) plus(other TopicStats) TopicStats {
	if slices.Index(topicStates, other.State) > slices.Index(topicStates, t.State) {
		t.State, t.Error = other.State, other.Error
	}
	t.Connection, t.Topic, t.Group = cmp.Or(t.Connection, other.Connection), cmp.Or(t.Topic, other.Topic), cmp.Or(t.Group, other.Group)
	t.LagIn, t.LagOut, t.Lost, t.Refused = t.LagIn+other.LagIn, t.LagOut+other.LagOut, t.Lost+other.Lost, t.Refused+other.Refused
	return t
}

// tallies returns one for each day, source and event, in that order.
func (a *API) tallies(ctx context.Context, in tallying) (sums []*node.Tally, err error) {
	parts, err := a.sums.tallies.All(ctx, in)
	if err != nil {
		return nil, err
	}
	order := func(a, b *node.Tally) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Source, b.Source), cmp.Compare(cmp.Or(a.Event, unknownEvent), cmp.Or(b.Event, unknownEvent)))
	}
	all := slices.Concat(parts...)
	slices.SortFunc(all, order)
	for _, t := range all {
		if last := len(sums) - 1; last >= 0 && order(sums[last], t) == 0 {
			sums[last].Add(t)
		} else {
			sums = append(sums, t)
		}
	}
	return sums, nil
}
