package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
	"example.com/eddy/internal/shuffle"
	"example.com/eddy/internal/store"
)

// shops has strategies and a bundle under other keys than the reference, and a chain that changes its key.
const shops = `
kind: event
name: Payment
id: ID
time: At
reference: Account
fields:
  ID: string
  Account: string
  Card: {type: string, sensitive: true}
  Shop: string?
  Amount: int
  At: time
enrich:
  - {lookup: Cards, key: Card, as: Holder, required: true}
---
kind: table
name: Cards
key: Card
fields:
  Card: {type: string, sensitive: true}
---
kind: strategy
name: Large
from: Payment
steps:
  - filter: Amount > 100
emit:
  fields: {Amount: Amount}
---
kind: strategy
name: Spent
from: Payment
key: Card
steps:
  - {window: sliding, size: 1d, aggregate: {Sum: sum(Amount)}}
  - filter: Sum > 600
emit:
  fields: {Card: Card, Sum: Sum}
---
kind: strategy
name: SpentMore
from: Payment
key: Card
shadow: true
steps:
  - {window: sliding, size: 1d, aggregate: {Sum: sum(Amount)}}
  - filter: Sum > 900
emit:
  fields: {Card: Card, Sum: Sum}
---
kind: strategy
name: Hourly
from: Payment
key: Shop
steps:
  - {window: tumbling, size: 1h, aggregate: {Sales: count()}}
emit:
  fields: {Sales: Sales}
---
kind: strategy
name: Daily
from: Hourly
key: Sales
steps:
  - {window: tumbling, size: 1d, aggregate: {Hours: count()}}
emit:
  fields: {Hours: Hours}
---
kind: agent
name: Tell
trigger: Large
retry: []
do:
  - handler: Tell
---
kind: agent
name: Gather
trigger: Payment
when: Amount > 150
bundle: {by: Card, after: 24h}
retry: []
do:
  - handler: Tell
`

// A fleet is partitions in one process. Its rig is the leader's.
type fleet struct {
	*rig
	parts    []*rig
	shuffles []*shuffle.Shuffle
	network  mesh.Loopback
	// missed tells of a search that has not reached a partition.
	missed chan struct{}
}

type watchedNetwork struct {
	mesh.Network
	missed chan<- struct{}
}

func (n watchedNetwork) Send(ctx context.Context, call string, bodies map[int][]byte) map[int]mesh.Answer {
	answers := n.Network.Send(ctx, call, bodies)
	for _, answer := range answers {
		if answer.Err != nil && call == "api.search" {
			select {
			case n.missed <- struct{}{}:
			default:
			}
		}
	}
	return answers
}

func newFleet(t *testing.T, count int) *fleet {
	f := &fleet{missed: make(chan struct{}, 1)}
	for own := range count {
		f.parts = append(f.parts, f.start(t, partition.Place{Own: own, Others: count - 1}))
	}
	f.rig = f.parts[partition.Leader]
	for role, name := range node.RoleNames {
		f.must(f.node.CreateToken("test", node.Token{Name: name, Role: node.Role(role)}, name))
	}
	f.post("/v1/tables/Cards/rows", "Card\nSECRET-0\nSECRET-1\nSECRET-2\nSECRET-3\nSECRET-4\nSECRET-5\nSECRET-6\n").is(200)
	return f
}

func (f *fleet) start(t *testing.T, place partition.Place) *rig {
	r := &rig{t: t}
	p, mistakes := project.Parse("shops.yaml", []byte(shops))
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	m := mesh.New(place, watchedNetwork{f.network.From(place.Own), f.missed})
	s := shuffle.New(m, shuffle.Options{
		Log: slog.New(slog.DiscardHandler), Apply: func(ctx context.Context, c node.Change) (*node.Revision, error) { return r.node.Apply(ctx, c) },
		Assemble: func(definitions []project.Definition) (*project.Project, error) {
			next, _, err := checked.With(p, definitions)
			return next, err
		},
	})
	var err error
	r.node, err = node.Open(p, node.Options{Store: store.Options{FS: vfs.NewMem(), Dir: "data", Small: true}, Caller: r, Place: place, Abroad: s.Abroad})
	r.must(err)
	s.Start(r.node)
	f.shuffles = append(f.shuffles, s)
	options := Options{Mesh: m, Submit: s.Submit, Settle: s.Settle, Topics: func() map[string]TopicStats {
		return map[string]TopicStats{"Alerts": {State: []string{"running", "failing"}[place.Own%2], LagOut: 1}}
	}}
	if place.Own == partition.Leader {
		options.Registry = registry.New(r.node, registry.Options{Apply: s.Lead})
		r.must(options.Registry.Start())
	}
	r.api = New(r.node, options)
	r.server = httptest.NewServer(r.api)
	f.network.Set(place.Own, m)
	t.Cleanup(func() {
		r.api.Drain()
		r.server.Close()
		m.Close()
		if s.Close(); options.Registry != nil {
			options.Registry.Close()
		}
		r.must(r.node.Close())
	})
	return r
}

// sale returns one of a series. Some have no shop, some no amount, and some a card that is not known.
func sale(i int) string {
	shop, amount := fmt.Sprintf(`"shop %d"`, i%3), fmt.Sprint(i*37%200)
	if i%10 == 9 {
		shop = "null"
	} else if i%17 == 16 {
		amount = `"some"`
	}
	return fmt.Sprintf(`{"ID":"p%d","Account":"a%d","Card":"SECRET-%d","Shop":%s,"Amount":%s,"At":"2026-01-01T%02d:%02d:00Z"}`+"\n",
		i, i%11, i%8, shop, amount, i/20, i%20)
}

// sell sends sales one by one, to each partition in turn, and waits for all that they cause.
func (f *fleet) sell(from, to int) {
	for i := from; i < to; i++ {
		f.parts[i%len(f.parts)].post(payments, sale(i))
		f.must(f.api.settle(f.t.Context()))
	}
	f.rest()
}

// storeAtHome gives a sale to its partition, without the network.
func (f *fleet) storeAtHome(i int) (eventID string) {
	home := f.parts[f.api.mesh.Of(fmt.Sprint("a", i%11))]
	submissions, err := home.api.decoder().Payloads("Payment", []byte(sale(i)), new(Dialect{Header: true}).dialect(), intake.Sender{})
	f.must(err)
	result, err := home.node.Submit(f.t.Context(), node.Request{Submissions: submissions})
	f.must(err)
	return idText(result.Receipts[0].ID)
}

// rest waits until nothing is on its way, and the agents have given up on all that they can try.
func (f *fleet) rest() {
	f.must(f.api.settle(f.t.Context()))
	for _, r := range f.parts {
		r.until(func() bool {
			return !slices.ContainsFunc([]string{"Tell", "Gather"}, func(agent string) bool {
				all, err := r.node.Deliveries(agent, false, 0, 1000)
				r.must(err)
				return slices.ContainsFunc(all, func(d node.Delivery) bool { return d.State == node.Pending })
			})
		})
	}
}

// pages returns all items of a list, read so many at a time.
func (r *rig) pages(path, member string, limit int) (items []reply) {
	r.t.Helper()
	for after := ""; after != absent; {
		page := r.get(fmt.Sprintf("%s&limit=%d&after=%s", path, limit, after)).is(200)
		var body map[string]json.RawMessage
		var list []json.RawMessage
		r.must(json.Unmarshal([]byte(page.text), &body))
		if r.must(json.Unmarshal(body[member], &list)); len(list) > limit {
			r.t.Errorf("%s has %d items", page.call, len(list))
		}
		for _, item := range list {
			items = append(items, reply{t: r.t, call: page.call, status: 200, text: string(item)})
		}
		after = page.at("next")
	}
	return items
}

// names returns, by its id, a name for each event that is the same however many partitions there are.
func (f *fleet) names() map[string]string {
	names := map[string]string{}
	for _, e := range append(f.pages("/v1/events?order=asc", "events", 1000), f.pages("/v1/events?shadow=true", "events", 1000)...) {
		if names[e.at("eventId")] = e.at("event") + " " + e.at("externalId") + " " + e.at("status"); e.at("event") != "Payment" {
			names[e.at("eventId")] += " " + e.at("time") + " " + e.at("referenceValue")
		}
	}
	return names
}

var namedEvent = regexp.MustCompile(`event \d+`)

// gist returns an answer without what depends on clocks and partitions, with names for the ids of events, and its lists sorted.
func gist(v any, member string, names map[string]string) any {
	switch v := v.(type) {
	case map[string]any:
		for _, varies := range strings.Fields("id delivery arrival at opened ends due next seconds stateBytes timing topics activity replay") {
			delete(v, varies)
		}
		for name := range v {
			v[name] = gist(v[name], name, names)
		}
	case []any:
		for i := range v {
			v[i] = gist(v[i], member, names)
		}
		slices.SortFunc(v, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	case string:
		if slices.Contains(strings.Fields("eventId eventIds cause emitted replaces replacedBy duplicateOf"), member) {
			if names[v] == "" {
				return "no event has the id " + v
			}
			return names[v]
		}
		return namedEvent.ReplaceAllStringFunc(v, func(text string) string { return names[strings.TrimPrefix(text, "event ")] })
	}
	return v
}
