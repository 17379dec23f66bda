// Package expr compiles expressions to closures over a row.
//
// Every type is known at load, and a value is always null or of its expression's
// type: conversions are explicit steps, so no operator looks at a kind while it
// runs. A compiled expression is immutable and may be evaluated by many
// goroutines, each with its own [Env]. Work on numbers allocates nothing, and
// what does not depend on the row is computed once, at load.
package expr

import (
	"fmt"

	"example.com/eddy/event"
)

// Env is what an expression is evaluated against.
type Env struct {
	Row   []event.Value
	Event *event.Event
	Time  event.Time
	// Err is set, if it is nil, by an operation that fails, which then gives null.
	// The caller checks and clears it. It names the operation's source text, wraps
	// [event.ErrOverflow] where it is one, and never holds a value from the row.
	Err error
}

func (env *Env) fail(source string, cause error) event.Value {
	if env.Err == nil {
		env.Err = fmt.Errorf("%s: %w", excerpt(source), cause)
	}
	return event.Value{}
}

// Var is a name for a slot of the row.
type Var struct {
	event.Field
	Slot int
	// Broken says that its definition had a mistake. Using it reports nothing more.
	Broken bool
}

// Scope is the names that an expression may use.
type Scope struct {
	Vars []Var
	// NoEvent says that the row is a window's summary, which has only event.time.
	NoEvent bool
	// Summarised has the names that rows had before a window summarised them.
	Summarised []string
	// Open says that earlier mistakes left the names unknown. An unknown name
	// reports nothing and makes the expression broken.
	Open bool
	// SensitiveID and SensitiveReference say that event.externalId and
	// event.referenceValue may be filled from a sensitive field.
	SensitiveID, SensitiveReference bool
}

// Find returns the variable with exactly that name, or nil.
func (s *Scope) Find(name string) *Var {
	for i := range s.Vars {
		if s.Vars[i].Name == name {
			return &s.Vars[i]
		}
	}
	return nil
}

// Expr is a compiled expression.
type Expr struct {
	Type event.Type
	Eval func(*Env) event.Value
	// Slot is [event.NoSlot] unless the expression is just one [Var].
	Slot int
	// Reads lists the slots that it reads, in ascending order.
	Reads []int
	// Premise is the left side of an `and`, which makes all of it false by being so; or nil.
	Premise *Expr
	// ReadsEvent says that it reads Env.Event.
	ReadsEvent bool
	// Sensitive says that it is derived from a sensitive field, or holds one.
	Sensitive bool
	// Broken says that it, or something that it uses, has a mistake. It gives null.
	Broken bool

	source   string
	constant bool
	// allSensitive is false for an object of which only some fields are sensitive.
	allSensitive bool
}

// Mistake is something wrong in an expression's source.
type Mistake struct {
	Offset, Length int // In bytes.
	Message, Fix   string
}

// Compile checks source against scope. It reports the first mistake of syntax,
// or else every mistake of names and types. The result is never nil: after a
// mistake it is broken.
func Compile(source string, scope *Scope) (*Expr, []Mistake) {
	return compileWith(source, scope, (*compiler).compile)
}

// CompileCondition is [Compile] for an expression that must be a bool.
func CompileCondition(source string, scope *Scope) (*Expr, []Mistake) {
	return compileWith(source, scope, (*compiler).condition)
}

func compileWith(source string, scope *Scope, compile func(*compiler, *node) *Expr) (*Expr, []Mistake) {
	root, _, mistakes := parse(source, false)
	if mistakes != nil {
		return broken(), mistakes
	}
	c := compiler{source: source, scope: scope}
	e := compile(&c, root)
	return e, c.report()
}

// Read returns the expression that is just v.
func Read(v Var) *Expr {
	if v.Broken {
		return broken()
	}
	slot := v.Slot
	return &Expr{
		Type: v.Type, Slot: slot, Reads: []int{slot}, source: v.Name,
		Sensitive: v.HasSensitive(), allSensitive: v.Sensitive,
		Eval: func(env *Env) event.Value { return env.Row[slot] },
	}
}
