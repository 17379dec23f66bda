package project

import (
	"slices"
	"time"
)

// Strategy is a strategy document. It is Broken only where its own from, key or
// emit cannot be trusted; a mistake in a step marks that step.
type Strategy struct {
	Document
	From, Key        []Text // From holds only events that exist.
	ByArrival        bool
	Ordered, Shadow  bool
	Lateness, Forget Duration
	Steps            []Step
	Emit             Emit
}

// WrittenFrom names all that its `from` does, whether or not this project has them: a draft reads a server's events.
func (s *Strategy) WrittenFrom() []string { return values(s.root.texts("from")) }

// Emit says what a strategy emits.
type Emit struct {
	Event  Text // Value has its default.
	Fields []Named
	Once   Duration
}

// Step is one step. Exactly one of its kinds is set, or none where it is Broken.
type Step struct {
	Label  string
	Pos    Pos
	Broken bool
	// Text is the same for steps that differ only in label, layout and the steps on their paths.
	Text string

	Filter  *Text
	Let     []Named
	Lookup  *Lookup
	Window  *Window
	Split   []Path
	Join    *Join
	Pattern *Pattern
}

// Kind returns the key that says what the step does, or "unknown".
func (s *Step) Kind() string {
	switch {
	case s.Filter != nil:
		return "filter"
	case s.Let != nil:
		return "let"
	case s.Lookup != nil:
		return "lookup"
	case s.Window != nil:
		return "window"
	case s.Split != nil:
		return "split"
	case s.Join != nil:
		return "join"
	case s.Pattern != nil:
		return "pattern"
	}
	return "unknown"
}

// Lookup adds a table's row.
type Lookup struct {
	Table    Text
	Key      []Text // An expression for each field of the table's key.
	As       Text   // Value has its default.
	Required bool
}

// Lookups names the tables that steps look up, those on their paths included.
func Lookups(steps []Step) (tables []string) {
	for _, step := range steps {
		for _, path := range step.Split {
			tables = append(tables, Lookups(path.Steps)...)
		}
		if step.Join != nil {
			tables = slices.Concat(tables, Lookups(step.Join.Primary), Lookups(step.Join.Secondary))
		}
		if step.Lookup != nil {
			tables = append(tables, step.Lookup.Table.Value)
		}
	}
	return tables
}

// Window is a window step. The loader has checked that its keys suit its kind.
type Window struct {
	Kind           Text // sliding, landmark, tumbling, hopping or session
	Size, Every    Size
	Gap, Offset    Duration
	Zone           *time.Location // Never nil.
	AlignFirst     bool           // As written: a Size.Field starts at the first row without it.
	Reset          Text
	ExcludeCurrent bool
	By             []Text
	Aggregate      []Named
}

// Path is one path of a split.
type Path struct {
	Name  Text
	Steps []Step
}

// Join pairs the rows of two paths.
type Join struct {
	Primary, Secondary []Step
	Match              []Text
	Take               []Named
	Keep               Size // A count or a length, if written.
	Optional           bool
}

// Pattern is a pattern step. The loader has checked the order of its stages.
type Pattern struct {
	Stages []Stage
	Within Duration
}

// Stage is one stage of a pattern. Either When or Not is set.
type Stage struct {
	Name, When, Not Text
	Times           int // At least 1.
	Repeat          bool
}

// Size is how much a window covers. At most one of its measures is not zero.
type Size struct {
	Count  int
	Length time.Duration
	Months int
	Field  string // The field that holds the seconds.
	Pos    Pos
}
