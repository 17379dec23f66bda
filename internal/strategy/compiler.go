package strategy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// Catalog is what steps can refer to, and where their mistakes go.
type Catalog struct {
	Events map[string]*event.Definition
	// Incomplete names the events that lack fields because of a mistake.
	Incomplete map[string]bool
	// Tables has no entry for a table with a mistake.
	Tables map[string]*Table
	// Emitters lists, by event, the strategies compiled so far that emit it.
	Emitters    map[string][]*Strategy
	Diagnostics *project.Diagnostics
	// Secrets are found while compiling, after their events' rules and perhaps their readers have been.
	Secrets []Secret
	// ReadsEnvelopes says that some expression reads a part of an event besides its fields and time.
	ReadsEnvelopes bool
	// Tracer, if not nil, has strategies compiled with probes.
	Tracer *Tracer
}

// Secret is a declared field of an event or table that the project fills from a sensitive one.
type Secret struct{ Kind, Name, Field string }

// compiler turns one list of steps into a chain.
type compiler struct {
	*Catalog
	s         *Strategy
	tail      *step   // Where the next step goes.
	tailCount *uint64 // The rows that get there.
	slots     int
	steps     int        // How many have been compiled.
	key       []expr.Var // As a summary holds it.
	keyNames  []string   // As it was written.

	gatherings []*gathering // They wait for the frame.
	read       map[int]bool // The slots that something reads.
	readsEvent bool
	// shape gathers the types of all that the steps have read so far.
	shape []byte
	// descent identifies all that comes before the next step on its path, and top numbers the outermost step that it is in.
	descent uint64
	top     int
	// closing runs, last first, once all steps are compiled. By its turn, a step
	// knows which of its slots are read, and can leave the others out.
	closing []func()

	paths map[*project.Step]string // Where a strategy's steps are in its document.
	probe *probe                   // Of the step being compiled, if it is traced.
}

func newCompiler(catalog *Catalog, s *Strategy) *compiler {
	return &compiler{Catalog: catalog, s: s, tail: &s.first, tailCount: &s.entered, read: map[int]bool{}}
}

func (c *compiler) close() {
	for slot := 0; c.s.trace != nil && slot < c.slots; slot++ {
		c.read[slot] = true // A trace shows whole rows.
	}
	for _, f := range slices.Backward(c.closing) {
		f()
	}
}

// chain compiles steps, and returns the names that their rows have.
func (c *compiler) chain(defs []project.Step, scope *expr.Scope) *expr.Scope {
	scope = cloneScope(scope)
	for i := range defs {
		def := &defs[i]
		end, keepers, types := c.begin(def, scope), len(c.s.keepers), len(c.shape)
		switch {
		case def.Broken:
			scope.Open = true
		case def.Filter != nil:
			c.filter(c.node(def, "filter"), *def.Filter, scope)
		case def.Lookup != nil:
			c.lookup(c.node(def, "lookup"), def.Lookup, scope)
		case def.Window != nil:
			scope = c.window(c.node(def, def.Window.Kind.Value+" window"), def.Window, scope)
		case def.Split != nil:
			scope = c.split(c.node(def, "split"), def, scope)
		case def.Join != nil:
			scope = c.join(c.node(def, "join"), def, scope)
		case def.Pattern != nil:
			c.pattern(c.node(def, "pattern"), def.Pattern, scope)
		default:
			c.let(c.node(def, "let"), def.Let, scope)
		}
		if def.Split == nil && def.Join == nil {
			c.descent = mix(c.descent, []byte(def.Text), c.shape[types:])
			c.noteOrigin(keepers, c.descent)
		}
		end(scope)
	}
	return scope
}

func cloneScope(scope *expr.Scope) *expr.Scope {
	clone := *scope
	clone.Vars = slices.Clone(scope.Vars)
	return &clone
}

func (c *compiler) node(def *project.Step, kind string) node {
	c.steps++
	name := fmt.Sprintf("step %d (%s)", c.steps, kind)
	if def.Label != "" {
		name = fmt.Sprintf("step %q", def.Label)
	}
	return node{s: c.s, name: name, probe: c.probe}
}

// link puts st, whose node is n, at the end of the chain.
func (c *compiler) link(st step, n *node) {
	*c.tail, c.tail = st, &n.next
	n.in, c.tailCount, c.s.nodes = c.tailCount, &n.out, append(c.s.nodes, n)
	if k, is := st.(keeper); is {
		c.s.keepers = append(c.s.keepers, k)
	}
	if n.probe != nil {
		n.probe.step = st
	}
	if t, is := st.(timer); is {
		c.s.timers = append(c.s.timers, n.probe.around(t))
	}
}

// add gives a new name the next slot.
func (c *compiler) add(scope *expr.Scope, name project.Text, f event.Field, broken bool) int {
	f.Name = name.Value
	switch {
	case name.Value == "event":
		c.Diagnostics.At(name, "event is the name of the envelope", "choose another name")
	case scope.Find(name.Value) != nil:
		c.Diagnostics.At(name, fmt.Sprintf("the row already has %s, and a name is never given a second value", name.Value),
			"choose another name")
	default:
		scope.Vars = append(scope.Vars, expr.Var{Field: f, Slot: c.slots, Broken: broken})
	}
	c.slots++
	return c.slots - 1
}

// derived is the field that holds values of a type, made from others.
func derived(t event.Type, sensitive bool) event.Field {
	return event.Field{Type: t, Optional: true, Sensitive: sensitive}
}

func fieldOf(e *expr.Expr) event.Field { return derived(e.Type, e.Sensitive) }

// use notes that e will be evaluated.
func (c *compiler) use(e *expr.Expr) *expr.Expr {
	for _, slot := range e.Reads {
		c.read[slot] = true
	}
	c.readsEvent, c.ReadsEnvelopes = c.readsEvent || e.ReadsEvent, c.ReadsEnvelopes || e.ReadsEvent
	c.shape = wire.AppendSchema(c.shape, event.Schema{{Type: e.Type}})
	return e
}

func (c *compiler) report(source project.Text, mistakes []expr.Mistake) {
	for _, m := range mistakes {
		c.Diagnostics.Within(source, m.Offset, m.Length, m.Message, m.Fix)
	}
}

func (c *compiler) expression(source project.Text, scope *expr.Scope) *expr.Expr {
	e, mistakes := expr.Compile(source.Value, scope)
	c.report(source, mistakes)
	return c.use(e)
}

func (c *compiler) condition(source project.Text, scope *expr.Scope) *expr.Expr {
	e, mistakes := expr.CompileCondition(source.Value, scope)
	c.report(source, mistakes)
	return c.use(e)
}

var (
	words     = regexp.MustCompile(`^\pL[\pL\pN_ ,!'-]*\.?$`)
	fieldPath = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)
)

// value compiles the right side of {Name: EXPR}, where people write text in YAML's quotes alone.
func (c *compiler) value(source project.Text, scope *expr.Scope) *expr.Expr {
	e, mistakes := expr.Compile(source.Value, scope)
	if len(mistakes) == 0 || !source.Quoted || !words.MatchString(source.Value) {
		c.report(source, mistakes)
		return c.use(e)
	}
	c.Diagnostics.At(source,
		fmt.Sprintf("YAML takes these quotes away, so %s is read as an expression, and the row has no such field", source.Value),
		fmt.Sprintf(`for text, write '"%s"'`, strings.ReplaceAll(source.Value, "'", "''")))
	return e
}

// field compiles the name of a field, or a path into an object. It also returns what a new row calls it.
func (c *compiler) field(name project.Text, scope *expr.Scope) (*expr.Expr, project.Text) {
	if v := scope.Find(name.Value); v != nil {
		return c.use(expr.Read(*v)), name
	}
	if !fieldPath.MatchString(name.Value) {
		c.Diagnostics.At(name, "this must be the name of a field", "compute the value in a let or enrich step, and name it here")
		return &expr.Expr{Slot: event.NoSlot, Broken: true}, name
	}
	e := c.expression(name, scope)
	name.Value = name.Value[strings.LastIndex(name.Value, ".")+1:]
	return e, name
}

// convert returns e as a value for the field f of owner.
func (c *compiler) convert(e *expr.Expr, source project.Text, f *event.Field, owner string) *expr.Expr {
	if e.Broken {
		return e
	}
	converted, ok := expr.Convert(e, f.Type)
	if !ok {
		fix := ""
		if f.Type.Kind == event.KindString {
			fix = "use string(…) to make it text"
		}
		c.Diagnostics.At(source, fmt.Sprintf("%s of %s has the type %s, and this gives %s", f.Name, owner, f.Type, e.Type), fix)
		return e
	}
	return converted
}

// union gives rows of several shapes one shape: the fields of all, each null where a row lacks it.
// clash is told of a field with two types.
func (c *compiler) union(shapes []*expr.Scope, clash func(shape int, name string, had, has event.Type)) *expr.Scope {
	all := &expr.Scope{}
	for i, shape := range shapes {
		all.Open, all.NoEvent = all.Open || shape.Open, all.NoEvent || shape.NoEvent
		all.SensitiveID, all.SensitiveReference = all.SensitiveID || shape.SensitiveID, all.SensitiveReference || shape.SensitiveReference
		for _, v := range shape.Vars {
			known := all.Find(v.Name)
			if known == nil {
				c.add(all, project.Text{Value: v.Name}, derived(v.Type, v.Sensitive), v.Broken)
				continue
			}
			common, ok := expr.Common(known.Type, v.Type)
			if !ok && !known.Broken && !v.Broken {
				clash(i, v.Name, known.Type, v.Type)
			}
			known.Type, known.Sensitive, known.Broken = common, known.Sensitive || v.Sensitive, known.Broken || v.Broken || !ok
		}
	}
	return all
}

// bring returns the projection from one shape of a union to those of its fields
// that are read. reads is told which slots of the shape that takes.
func (c *compiler) bring(shape, union *expr.Scope, reads func(slot int)) (p projection) {
	for _, v := range union.Vars {
		if !c.read[v.Slot] || v.Broken {
			continue
		}
		e := null
		if own := shape.Find(v.Name); own != nil {
			e, _ = expr.Convert(expr.Read(*own), v.Type) // Common found this type.
			reads(own.Slot)
		}
		p = append(p, assign(v.Slot, e))
	}
	return p
}
