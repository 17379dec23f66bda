package engine_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// floatSlack allows for the last two bits of a float, which a division or a root may round twice.
const floatSlack = 0x1p-50

// TestMain makes runs repeatable. Search further with -rapid.seed=0 -rapid.checks=5000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// driver runs a real engine, from the text of a project.
type driver struct {
	*outcome
	*engine.Engine
	t       fataler
	project *project.Project
	saved   map[string]checkpoint
	notes   map[string]uint64 // By strategy and outcome.
}

func compile(t fataler, text string, sink engine.Sink) (*project.Project, *engine.Engine) {
	t.Helper()
	p, mistakes := project.Parse("project.yaml", []byte(text))
	if len(mistakes) > 0 {
		t.Fatalf("%v\n%s", mistakes, text)
	}
	e, mistakes := engine.Compile(p, sink)
	if len(mistakes) > 0 {
		t.Fatalf("%v\n%s", mistakes, text)
	}
	return p, e
}

func newDriver(t fataler, text string) *driver {
	t.Helper()
	d := &driver{t: t, outcome: newOutcome(nil), notes: map[string]uint64{}, saved: map[string]checkpoint{}}
	d.project, d.Engine = compile(t, text, d)
	return d
}

func (d *driver) Emitted(_ *strategy.Strategy, e *event.Event) {
	d.record(row{event: e.Definition.Name, time: e.Time, fields: fields{}.add("", e.Definition.Fields, e.Data)})
}

func (d *driver) Note(n *strategy.Note) { d.notes[n.Strategy.Name+n.Outcome.String()]++ }

// checkpoint writes the keys that have changed since the last one.
func (d *driver) checkpoint() {
	for _, s := range d.Strategies() {
		saved := checkpoint{header: s.BeginCheckpoint(false)}
		for chunk := s.NextChunk(1); chunk != nil; chunk = s.NextChunk(1) {
			saved.chunks = append(saved.chunks, chunk)
		}
		saved.chunks = append(saved.chunks, d.saved[s.Name].chunks...)
		d.saved[s.Name] = saved
	}
}

// checkpoint is a strategy's last header, and the chunks of all its checkpoints, newest first.
type checkpoint struct {
	header []byte
	chunks [][]byte
}

func (c checkpoint) load(s *strategy.Strategy) error {
	err := s.LoadHeader(c.header)
	for _, chunk := range c.chunks {
		err = cmp.Or(err, s.LoadKeys(chunk))
	}
	s.Sweep()
	return err
}

func (d *driver) restart() {
	d.checkpoint()
	old := d.Engine
	d.Engine, _ = engine.Compile(d.project, d)
	d.Resume(nil, old.NextID(), old.Now())
	for _, s := range d.Strategies() {
		if err := d.saved[s.Name].load(s); err != nil {
			d.t.Fatalf("%s refuses its own state: %v", s.Name, err)
		}
	}
}

func (d *driver) eventOf(r row, arrival event.Time) event.Event {
	e := event.Event{Definition: d.Event(r.event), Time: r.time, Arrival: arrival}
	for _, f := range e.Definition.Fields {
		e.Data = append(e.Data, r.fields[f.Name])
	}
	return e
}

func (d *driver) accept(e event.Event) {
	if verdict := d.Receive(&e); verdict.Status != event.Accepted {
		d.t.Fatalf("an event was not accepted: %+v", verdict)
	}
	clear(e.Data) // It was only lent.
}

// result reads the strategies' totals, each of which must have come with as many notes.
func (d *driver) result() *outcome {
	for _, s := range d.Strategies() {
		total := func(name string) uint64 {
			n, ok := s.Counts.Named(name)
			if !ok || n != d.notes[s.Name+name] {
				d.t.Fatalf("%s counts %d as %s, and gave %d notes", s.Name, n, name, d.notes[s.Name+name])
			}
			return n
		}
		d.counts[s.Name] = &counts{total("late"), total("noKey"), total("suppressed"), total("failed")}
	}
	return d.outcome
}

// move is a move of the clock, and then perhaps an event.
type move struct {
	now event.Time
	row *row
}

// script is a project and all that happens to it.
type script struct {
	plans []*plan
	moves []move
	// until is when the input ends, and ordered has the engine expect it in order.
	until   event.Time
	ordered bool
}

func (s script) yaml() string {
	text := inputs
	for _, p := range s.plans {
		text += "---\n" + p.yaml()
	}
	return text
}

func (s script) String() string {
	var b strings.Builder
	b.WriteString(strings.TrimPrefix(s.yaml(), inputs))
	for i, m := range s.moves {
		if fmt.Fprintf(&b, "\nmove %d, now %s", i, m.now); m.row != nil {
			fmt.Fprintf(&b, ": %s %s", m.row.event, m.row.fields)
		}
	}
	return fmt.Sprintf("%s\nfinish at %s", &b, s.until)
}

func (s script) model() *outcome {
	m := newModel(s.plans)
	for i, mv := range s.moves {
		m.move = i
		if m.advance(mv.now); mv.row != nil {
			m.receive(*mv.row)
		}
	}
	m.move++
	m.finish(s.until)
	return m.outcome
}

// upset is what is done to an engine before a move, and must change no result.
type upset struct {
	Checkpoint, Restart, Sweep bool
	Warm                       int // How many events ahead.
	Stops                      int // On the way to the move's time.
}

func (s script) run(t fataler, upsets []upset) *outcome {
	d := newDriver(t, s.yaml())
	if s.ordered {
		d.ExpectOrder()
	}
	for i, mv := range s.moves {
		if d.move = i; upsets != nil {
			s.disturb(d, upsets[i], i)
		}
		if mv.row == nil {
			d.Advance(mv.now)
		} else {
			d.accept(d.eventOf(*mv.row, mv.now))
		}
	}
	d.move++
	d.Finish(s.until, false)
	return d.result()
}

func (s script) disturb(d *driver, u upset, next int) {
	for left := u.Stops; left > 0 && next > 0; left-- {
		d.Advance(d.Now() + (s.moves[next].now-d.Now())/event.Time(left+1))
	}
	if u.Checkpoint {
		d.checkpoint()
	}
	if u.Sweep {
		for _, st := range d.Strategies() {
			st.Sweep()
		}
	}
	if u.Restart && !s.ordered {
		d.restart()
	}
	var batch []event.Event
	for _, mv := range s.moves[next:min(next+u.Warm, len(s.moves))] {
		if mv.row != nil {
			batch = append(batch, d.eventOf(*mv.row, mv.now))
		}
	}
	d.Warm(batch)
}

func (s script) upsets(t *rapid.T) []upset {
	d, upsets := dice{t}, make([]upset, len(s.moves))
	for i := range upsets {
		upsets[i] = upset{Checkpoint: d.oneIn(4), Restart: d.oneIn(8), Sweep: d.oneIn(3), Warm: pick(d, 0, 0, 1, 3, 100), Stops: pick(d, 0, 0, 1, 7)}
	}
	return upsets
}

// check holds the engine against itself when upset, and against the model.
func (s script) check(t *rapid.T) {
	plain, upsets := s.run(t, nil), s.upsets(t)
	if difference := s.run(t, upsets).differs(plain, 0); difference != "" {
		t.Fatalf("restarts, sweeps, batches or stops of the clock changed %s\n%+v\n%s", difference, upsets, s)
	}
	if difference := plain.differs(s.model(), floatSlack); difference != "" {
		t.Fatalf("the engine and the model differ in %s\n%s", difference, s)
	}
}
