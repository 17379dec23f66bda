// Package kafka reads a project's events from Kafka topics and writes them to others, each exactly once.
//
// In, a source fetches and decodes one topic, and a merger hands the partitions of
// related topics to the node in time order. Offsets are stored in the write that
// stores their events, and nowhere else that counts: the consumer group is only told.
//
// Out, a sink follows the journal and writes one topic. How far it has come is
// committed in the transaction that holds the records.
//
// Both work in sessions. Any error ends the session and its client, and the next
// starts from what is durable. So recovery from a crash, a lost broker and an
// unknown commit outcome is one path, and it runs at every start.
package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// The formats of a topic.
const (
	envelopeFormat    = "envelope"
	jsonFormat        = "json"
	cloudEventsFormat = "cloudevents"
	workbenchFormat   = "workbench"
)

// originHeader tells a data folder the records that it wrote, and so has handled already. See [appendOrigin].
const originHeader = "eddy-origin"

// A topic is a topic document at one stage.
type topic struct {
	project.Binding
	document   string
	name       string // In Kafka.
	connection *connection
}

func (t *topic) sameAs(u *topic) bool { return t.connection == u.connection && t.name == u.name }

// Topics are all that a project reads and writes.
type Topics struct {
	project *project.Project
	sources []*source
	sinks   []*sink
	readers map[string]*source // By topic document: several can name one topic.

	host
	stop    context.CancelFunc
	running sync.WaitGroup
}

// host is what sources, mergers and sinks work for.
type host struct {
	node   *node.Node
	intake Intake
	log    *slog.Logger
}

// Intake takes what is read. Its methods are as [node.Node.Submit] and [node.Node.Hold].
type Intake interface {
	Feed(context.Context, node.Request) (*node.Result, error)
	Hold(events []string) error
}

// New checks the topics that a project's events use at a stage, and their connections. It contacts nothing.
func New(p *project.Project, stage string, env project.Environment) (*Topics, project.Diagnostics) {
	var mistakes project.Diagnostics
	all, connections := &Topics{project: p, stop: func() {}, readers: map[string]*source{}}, map[string]*connection{}
	bind := func(name project.Text) *topic {
		b := p.Topic(name.Value).At(stage)
		c := b.Connection.Value
		if connections[c] == nil {
			connections[c] = newConnection(c, p.Connection(c).At(stage).Kafka, env, &mistakes)
		}
		return &topic{b, name.Value, b.Topic.Value, connections[c]}
	}
	for _, e := range p.Events {
		var from *topic
		if e.Consume.Set() {
			from = bind(e.Consume)
			all.consume(e, from, &mistakes)
		}
		if e.Publish.Set() {
			to := bind(e.Publish)
			all.publish(e, to, from != nil && from.sameAs(to))
		}
	}
	return all, mistakes
}

func (all *Topics) consume(e *project.Event, t *topic, mistakes *project.Diagnostics) {
	i := slices.IndexFunc(all.sources, func(s *source) bool { return s.sameAs(t) })
	if i < 0 {
		i, all.sources = len(all.sources), append(all.sources, &source{topic: t})
	} else if s := all.sources[i]; s.Format.Value != t.Format.Value || t.Format.Value == jsonFormat || s.StartLatest != t.StartLatest {
		mistakes.At(e.Consume, fmt.Sprintf("%s is read from the Kafka topic %s too, and a record is read only one way", s.events[0], t.name),
			"give both the same start, and the same format, other than json")
	}
	all.readers[t.document] = all.sources[i]
	all.sources[i].events = append(all.sources[i].events, e.Name.Value)
}

func (all *Topics) publish(e *project.Event, t *topic, consumed bool) {
	i := slices.IndexFunc(all.sinks, func(s *sink) bool { return s.document == t.document })
	if i < 0 {
		i, all.sinks = len(all.sinks), append(all.sinks, &sink{topic: t, events: map[string]*published{}})
	}
	all.sinks[i].events[e.Name.Value] = &published{Event: e, consumed: consumed}
}

// Backlogged is for [node.Links].
func (all *Topics) Backlogged() (events []string) {
	for _, s := range all.sources {
		events = append(events, s.events...)
	}
	return events
}

// Followers is for [node.Links].
func (all *Topics) Followers() (names []string) {
	for _, s := range all.sinks {
		names = append(names, s.follower())
	}
	return names
}

// Events names those that are read or written.
func (all *Topics) Events() []string {
	events := all.Backlogged()
	for _, s := range all.sinks {
		events = slices.AppendSeq(events, maps.Keys(s.events))
	}
	return events
}

// Same reports whether two projects read and write the same, given that their events have the same fields.
func (all *Topics) Same(other *Topics) bool { return slices.Equal(all.described(), other.described()) }

func (all *Topics) described() (texts []string) {
	for _, t := range all.project.Topics {
		texts = append(texts, string(t.Data().JSON()))
	}
	for _, e := range all.project.Events {
		if e.Consume.Set() || e.Publish.Set() {
			texts = append(texts, string(e.Data().JSON()))
		}
	}
	for _, group := range related(all.project, all.sources) {
		for _, s := range group {
			texts = append(texts, s.document)
		}
		texts = append(texts, "")
	}
	return texts
}

// Succeed comes between the Close of old and Open. A topic that is new to the data
// folder, and has taken events over from one of old's, starts where that has stopped.
func (all *Topics) Succeed(old *Topics) {
	for _, s := range all.sinks {
		for _, before := range old.sinks {
			for name := range s.events {
				if before.events[name] != nil {
					s.inherited = append(s.inherited, before.position)
				}
			}
		}
	}
}

// Open finds how far each topic has been written. One that is new to the data folder is written from here on.
func (all *Topics) Open(n *node.Node, intake Intake, log *slog.Logger) error {
	all.host = host{n, intake, log}
	for _, s := range all.sinks {
		if err := s.open(all.host); err != nil {
			return err
		}
	}
	return nil
}

// Start follows Open, and sets reading and writing going, whether or not a broker answers.
func (all *Topics) Start(decoder *intake.Decoder) {
	var ctx context.Context
	ctx, all.stop = context.WithCancel(context.Background())
	for _, s := range all.sinks {
		all.running.Go(func() { s.run(ctx) })
	}
	if !all.node.Place().Leads() { // Each partition writes its own events, and the leader reads for all.
		clear(all.readers)
		return
	}
	for _, sources := range related(all.project, all.sources) {
		m := newMerger(all.host, sources, decoder)
		all.running.Go(func() { m.run(ctx) })
		for _, s := range sources {
			all.running.Go(func() { s.health.keep(ctx, s.session) })
		}
	}
}

// related groups the sources whose events meet in a strategy, however far down. Others need not wait for one another.
func related(p *project.Project, sources []*source) (groups [][]*source) {
	joined := map[string]string{}
	root := func(name string) string {
		for joined[name] != "" {
			name = joined[name]
		}
		return name
	}
	join := func(a, b string) {
		if a, b = root(a), root(b); a != b {
			joined[a] = b
		}
	}
	for _, s := range p.Strategies {
		for _, from := range s.From {
			join(from.Value, s.Emit.Event.Value)
		}
	}
	for _, s := range sources {
		for _, name := range s.events {
			join(name, s.events[0])
		}
	}
	for _, s := range sources {
		i := slices.IndexFunc(groups, func(g []*source) bool { return root(g[0].events[0]) == root(s.events[0]) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

// closeGrace is how long a sink whose broker answers may go on writing, and offsets being told, after Close.
const closeGrace = 2 * time.Second

// Close stops reading and writing. The node must be open until it returns.
func (all *Topics) Close() {
	all.stop()
	all.running.Wait()
}

// Stats say how a topic is doing.
type Stats struct {
	Connection, Topic string
	State, Error      string
	Group             string
	LagIn, LagOut     uint64
	Lost, Refused     uint64
}

// Stats returns those of each topic document that an event uses.
func (all *Topics) Stats() map[string]Stats {
	stats := map[string]Stats{}
	for name, s := range all.readers {
		one := Stats{Connection: s.connection.name, Topic: s.name, Group: s.group()}
		one.LagIn, one.Lost = s.counts()
		one.State, one.Error = s.health.state()
		stats[name] = one
	}
	for _, s := range all.sinks {
		one := stats[s.document]
		one.Connection, one.Topic = s.connection.name, s.name
		one.LagOut, one.Refused = s.counts()
		if state, problem := s.health.state(); one.State != failing && state != running || one.State == "" {
			one.State, one.Error = state, problem
		}
		stats[s.document] = one
	}
	return stats
}

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns after d or a signal, and reports whether to go on.
func (s signal) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-s:
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) bool { return signal(nil).wait(ctx, d) }
