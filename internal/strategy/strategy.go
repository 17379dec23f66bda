// Package strategy compiles strategies and runs them.
//
// A strategy has one frame: a slot for every name that any of its steps adds.
// A row is no more than the slots that are in scope at a step, so steps copy
// nothing and call each other directly. No step writes a slot twice in one
// turn, which is why the paths of a split or join can share what came before.
//
// A turn is one event, or one deadline, going through the steps. The package
// has no clock, goroutine or I/O: its caller says what time it is.
package strategy

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// Output takes what strategies produce. What it is given is lent for the call.
type Output interface {
	// Emit takes an event that lacks only its ID and Arrival. An error says that it breaks its own rules.
	Emit(from *Strategy, e *event.Event) error
	Note(n *Note)
}

// step is one stage of the way through a strategy. It reads and writes the frame.
type step interface{ push() }

// keeper is a step with state. All state belongs to a key.
type keeper interface {
	// idle reports whether dropping the key would change no later result. It may drop what is idle in it.
	idle(key int32) bool
	// groupCount returns into how many groups it has divided the keys, if it does that.
	groupCount() int
	drop(key int32)
	save(b []byte, key int32) []byte
	load(r *wire.Reader, key int32)
	warm(keys []int32) uint64
	// adopt takes over all the state of the same step in another version.
	adopt(old keeper)
}

// timer is a step with deadlines.
type timer interface {
	// nextDeadline returns the first deadline and its key, or event.End.
	nextDeadline() (deadline event.Time, key int32)
	// fire runs the deadline that nextDeadline has just returned.
	fire()
}

// Strategy is a compiled strategy and its state. It is not for concurrent use.
type Strategy struct {
	Name string
	// Emits is the definition of what it emits.
	Emits  *event.Definition
	Shadow bool
	Counts Counts
	// Shape identifies the definition as far as it bears on the state: one strategy
	// can load what another of that shape has saved. Version identifies all of it.
	Shape, Version uint64
	lineage
	Outline Outline

	inputs   []*Input
	first    step
	entrance *entrance // Or nil.
	nodes    []*node
	entered  uint64 // How many rows have reached the first step.
	keepers  []keeper
	timers   []timer // In step order.
	out      Output
	deal     func(input int, e *event.Event, clock Clock) // Or nil.
	lastNote Note                                         // Kept here, so that a note allocates nothing.
	trace    *trace                                       // Nil unless it was compiled for a [Tracer].

	clock
	replay
	placement
	changes changes
	keys    keys
	forget  time.Duration // 0 for never.
	held    timeline.Queue[heldEvent]
	copies  Copies
	due     event.Time // The first deadline of any timer.

	turn
}

// turn is what the steps work on.
type turn struct {
	env   expr.Env
	cause *event.Event // Nil for a deadline.
	key   int32
	noted [outcomes]bool
	// rank is the ID of the event or, in the turn of a deadline, of the one that set it.
	rank     uint64
	history  bool // What comes of it only builds state.
	repeats  bool // The version before has answered its event.
	failures int  // How many rows have failed, ever.
}

// Input is one of the events that a strategy reads.
type Input struct {
	Strategy *Strategy
	Event    *event.Definition
	// Reads marks the fields of Event that the strategy can tell apart from null.
	Reads []bool

	// Foreign says that, in a cluster, the key of what is sent or emitted may lie in another partition than the event.
	// Crosses says so of what agents publish too.
	Foreign, Crosses bool

	index   int        // Among the strategy's.
	load    projection // From the event's fields to the frame.
	loadKey projection // The part of load that the key needs.
	env     expr.Env

	ring *keyring // Or nil.
	// numbers has the strategy's for each of its tickets, plus one; or 0 where that is not known.
	numbers []int32
	quiet   bool // Few of its rows need a key.

	// stored and upgrade read the events of a checkpoint.
	stored  *event.Definition
	upgrade func(*event.Event)
}

func (in *Input) fill(p projection, e *event.Event) {
	in.env.Row = e.Data
	p.apply(&in.env, in.Strategy.env.Row)
}

// Inputs returns the events that s reads.
func (s *Strategy) Inputs() []*Input { return s.inputs }

// Reads reports whether the event of that name is one of them.
func (s *Strategy) Reads(name string) bool {
	return slices.ContainsFunc(s.inputs, func(in *Input) bool { return in.Event.Name == name })
}

// process gives an event its turn, at time t.
func (s *Strategy) process(in *Input, e *event.Event, t event.Time) {
	s.cause, s.rank, s.noted, s.env.Event, s.env.Time = e, e.ID, [outcomes]bool{}, e, t
	s.now, s.history = max(s.now, min(t, e.Arrival)), e.History
	in.fill(in.load, e)
	name, ok := s.keys.current(&s.env)
	if !ok {
		s.note(Note{Outcome: NoKey, Step: "key"})
		s.trace.keyless()
		return
	}
	if e := s.entrance; e != nil {
		e.in, e.name, e.offered = in, name, e.offered+1
	} else if len(s.keepers) > 0 {
		s.key = in.enter(name)
	}
	s.entered++
	s.first.push()
	s.findDue()
}

// fireNext gives the first deadline its turn. Of equal ones, the earliest step's goes first.
func (s *Strategy) fireNext(among []timer) {
	var first timer
	deadline, key := event.End, int32(0)
	for _, t := range among {
		if d, k := t.nextDeadline(); d < deadline {
			first, deadline, key = t, d, k
		}
	}
	if !s.forgotten(key) { // Or else a sweep might have taken this deadline away, so it must move no time.
		s.reach(deadline - 1)
		s.now = max(s.now, deadline-1)
	}
	if s.changes.touch(s, key); s.forgotten(key) {
		s.dropState(key)
	} else {
		s.beginFor(key, deadline)
		first.fire()
	}
	s.findDue()
}

// beginFor starts a turn that no event has caused.
func (s *Strategy) beginFor(key int32, t event.Time) {
	s.cause, s.noted, s.env.Event, s.env.Time, s.key = nil, [outcomes]bool{}, nil, t, key
	s.history = false
	s.keys.recall(key)
}

// deadlineOf notes what set a deadline, and whether its rows were all history.
// It is history itself only if it had passed when they were loaded.
func (s *Strategy) deadlineOf(rank uint64, history bool, deadline event.Time) {
	s.rank = rank
	s.history = history && deadline <= s.historyUntil
}

// SensitiveKey reports whether the key, and so the reference of what s emits, is sensitive.
func (s *Strategy) SensitiveKey() bool { return s.keys.sensitive }

func (s *Strategy) findDue() {
	s.due = event.End
	for _, t := range s.timers {
		deadline, _ := t.nextDeadline()
		s.due = min(s.due, deadline)
	}
}

func (s *Strategy) note(n Note) {
	if s.noted[n.Outcome] && n.Outcome != Suppressed {
		return
	}
	s.noted[n.Outcome] = true
	s.Counts.Outcomes[n.Outcome]++
	if s.mode == Recovering || s.muted || s.repeats {
		return
	}
	n.Strategy, n.Event, n.Time = s, s.cause, s.env.Time
	n.Key = s.keys.reference()
	s.lastNote = n
	s.out.Note(&s.lastNote)
}

// node is what every step has.
type node struct {
	s    *Strategy
	name string
	next step
	in   *uint64 // The count of rows that have left what comes before it.
	out  uint64
	// probe is nil unless the strategy is traced.
	probe *probe
}

func (n *node) onward() {
	n.out++
	n.next.push()
}

func (n *node) groupCount() int { return 0 }

func (n *node) note(note Note) {
	if note.Step = n.name; n.probe != nil {
		n.probe.noted(note)
	}
	n.s.note(note)
}

func (n *node) late() { n.note(Note{Outcome: Late}) }

func (n *node) fail(err error) {
	n.s.failures++
	n.note(Note{Outcome: Failed, Err: err})
}

// failed reports whether an expression has just failed. If so, the row goes no further.
func (n *node) failed() bool {
	if n.s.env.Err != nil {
		n.failOnExpression()
		return true
	}
	return false
}

func (n *node) failOnExpression() {
	n.fail(n.s.env.Err)
	n.s.env.Err = nil
}
