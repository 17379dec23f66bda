package strategy

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/window"
)

// Tracer hears what each step does in a turn. Only strategies that were compiled
// for it have probes between their steps, and the steps are the same as ever.
type Tracer struct {
	// Only, if not "", is the one strategy that is traced.
	Only string
	// Key, if not nil, is the one key that is traced. What becomes of the others is then unspecified.
	Key *event.Value
	// IgnoreOnce lets every row through `once`.
	IgnoreOnce bool
	// MaxMembers is how many members a visit lists: the newest.
	MaxMembers int
	// Watch says whether a turn is wanted, and Turn is then given it. cause is nil, and t the deadline, in the turn of one. An [Unstored] cause is nil too.
	Watch func(cause *event.Event, t event.Time) bool
	Turn  func(*Turn)
	// Seek, if not 0, is the event that [Visit.Holds] is about.
	Seek uint64

	// Of the current turn: its key is traced, and it is wanted. Windows read that here, whichever version has adopted them.
	follows, watching bool
}

// Turn is one event, or one deadline, going through the steps.
type Turn struct {
	Strategy *Strategy
	Cause    uint64 // 0 for a deadline.
	Time     event.Time
	Key      event.Value
	// Position is the last record that a strategy which reads the journal had had.
	Position uint64
	// Visits has an entry for each row that left a step, and each that ended there, in the order in which that happened.
	Visits []Visit
}

// Result is what a step did with a row.
type Result string

// The results.
const (
	Passed        Result = "passed"
	Stopped       Result = "stopped"
	Held          Result = "held"
	WasLate       Result = "late" // It went no further. A late row that does has [Visit.Late].
	HasFailed     Result = "failed"
	WasSuppressed Result = "suppressed"
	Emitted       Result = "emitted"
)

// Visit is what one step did with one row.
type Visit struct {
	Path, Kind, Label string
	Result            Result
	Late              bool
	// Stateful says that earlier events had a say in it.
	Stateful bool
	// Message holds no value from a row, unless it is that of a failure.
	Message string
	// Row is the row that left or, if none did, the one that came.
	Row Row
	// Expression is a filter's, and Reads the fields that it reads.
	Expression string
	Reads      Row
	Window     *Extent
	Lookup     *Looked
	// Members are the rows in a window, a join's partner or a pattern's rows, oldest first.
	// Total counts those left out too, and Holds says that one is of the event sought.
	Members []Member
	Total   int
	Holds   bool
	// Awaits is how many windows a row that is held has entered, and Until when the attempts that hold it have ended.
	Awaits int
	Until  event.Time
}

// Row is values with their names. Its fields say which are sensitive.
type Row struct {
	Fields event.Schema
	Values []event.Value
}

// Extent is what a window covers.
type Extent struct {
	Kind, Size string
	// Bounds, if not nil, are (Start, End] for a sliding window, and [Start, End) for any other.
	Bounds *window.Bounds
}

// Looked is a lookup's question and answer. Row has no values after a miss.
type Looked struct {
	Table    string
	Key, Row Row
}

// Member is a row that a step has kept, with the fields that the step reads.
type Member struct {
	EventID uint64 // 0 for a summary, or a match at a deadline.
	Time    event.Time
	Stage   string // Of a pattern.
	Row     Row
}

// columns are the slots that make a row.
type columns []expr.Var

func (c columns) fields() event.Schema {
	fields := make(event.Schema, len(c))
	for i, v := range c {
		fields[i] = v.Field
	}
	return fields
}

func (c columns) of(frame []event.Value) Row {
	row := Row{c.fields(), make([]event.Value, len(c))}
	for i, v := range c {
		row.Values[i] = frame[v.Slot].Clone()
	}
	return row
}

// trace is one strategy's tracing, and its first step.
type trace struct {
	*Tracer
	s      *Strategy
	source columns
	next   step
	probes map[*project.Step]*probe

	visits []Visit
}

func (t *trace) begin() {
	t.follows = t.Key == nil || t.Key.Equal(t.s.keys.reference())
	t.watching = t.follows && t.Watch(t.s.storedCause(), t.s.env.Time)
}

func (t *trace) end() {
	if s := t.s; t.watching {
		turn := &Turn{Strategy: s, Time: s.env.Time, Key: s.keys.reference().Clone(), Position: s.position, Visits: t.visits}
		if s.storedCause() != nil {
			turn.Cause = s.cause.ID
		}
		t.visits, t.watching = nil, false
		t.Turn(turn)
	}
}

func (t *trace) arrive(result Result, message string) {
	if t.watching {
		t.visits = append(t.visits, Visit{Path: "source", Kind: "source", Result: result, Message: message, Row: t.source.of(t.s.env.Row)})
	}
}

func (t *trace) push() {
	t.begin()
	if t.arrive(Passed, ""); t.follows || t.s.ordered { // The deadlines of other keys can make a row late.
		t.next.push()
	}
	t.end()
}

func (t *trace) keyless() {
	if t != nil {
		t.begin()
		t.arrive(Stopped, "it has no value for the key, "+t.s.keys.fields)
		t.end()
	}
}

// Habits are how a strategy goes by time.
type Habits struct {
	ByArrival        bool
	Lateness, Forget time.Duration
}

// Habits returns those of s.
func (s *Strategy) Habits() Habits { return Habits{s.byArrival, s.lateness, s.forget} }

// LooksUpAtDeadlines reports, of a traced strategy, whether a lookup follows a step that has deadlines, so that the moment of one can matter.
func (s *Strategy) LooksUpAtDeadlines() bool {
	for _, t := range s.timers {
		for _, p := range s.trace.probes {
			if p.outline.Kind == "lookup" && p.number > t.(probedTimer).p.number {
				return true
			}
		}
	}
	return false
}

// hideSecrets marks in a traced strategy's row what is secret without a document's saying so: a field of enrichment, or an inferred one.
func (c *compiler) hideSecrets(d *event.Definition, row *expr.Scope) {
	for i := range row.Vars {
		v := &row.Vars[i]
		v.Sensitive = v.Sensitive || c.Tracer != nil && slices.Contains(c.Secrets, Secret{"event", d.Name, v.Name})
	}
}
