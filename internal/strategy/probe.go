package strategy

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

// A probe stands before one step of a traced strategy, and its exit after it.
type probe struct {
	*trace
	outline OutlineStep
	number  int           // In the order of compiling.
	def     *project.Step // Nil for emit.
	step    step          // The step itself.
	first   step          // The same, as the chain calls it.

	before, after columns
	reads         columns // What a filter reads, or what is kept of a member.
	summaries     bool    // Its members are, and so have no events.
	memberSlot    int     // Where a window puts its members, and a join its partner.

	left          int  // How many rows have left it, ever.
	entered, late bool // Of the current row.
	ended         bool // A note has said what became of it.
	attempt       *attempt
}

type exit struct {
	*probe
	next step
}

// enter links in the probe of the step that is compiled next, if the strategy is traced.
func (c *compiler) enter(outline OutlineStep, def *project.Step, scope *expr.Scope) *probe {
	if c.s.trace == nil {
		return nil
	}
	p := &probe{trace: c.s.trace, outline: outline, number: c.steps, def: def, before: slices.Clone(scope.Vars), summaries: scope.NoEvent}
	if p.reads = p.before; def != nil && def.Pattern == nil {
		p.reads = readBy(def, scope)
	}
	*c.tail, c.tail, c.probe, p.probes[def] = p, &p.first, p, p
	return p
}

func (c *compiler) leave(p *probe, scope *expr.Scope) {
	if p != nil {
		x := &exit{probe: p}
		*c.tail, c.tail, p.after = x, &x.next, slices.Clone(scope.Vars)
	}
}

// readBy returns the fields that a filter or a window reads, or that a join reads of its partners.
func readBy(def *project.Step, scope *expr.Scope) columns {
	var sources []project.Text
	var slots []int
	switch {
	case def.Filter != nil:
		sources = append(sources, *def.Filter)
	case def.Join != nil:
		sources = append(sources, def.Join.Match...)
		for _, taken := range def.Join.Take {
			sources = append(sources, taken.Value)
		}
	case def.Window != nil:
		sources = append(sources, def.Window.By...)
		for _, named := range def.Window.Aggregate {
			a, _ := expr.CompileAggregate(named.Value.Value, scope)
			slots = slices.Concat(slots, cmp.Or(a.Arg, null).Reads, cmp.Or(a.Where, null).Reads)
		}
	}
	if scope.NoEvent && def.Filter == nil {
		sources = append(sources, project.Text{Value: "WindowStart"}, project.Text{Value: "WindowEnd"})
	}
	for _, source := range sources {
		e, _ := expr.Compile(source.Value, scope)
		if slots = append(slots, e.Reads...); scope.Find(source.Value) != nil {
			slots = append(slots, scope.Find(source.Value).Slot)
		}
	}
	return slices.DeleteFunc(slices.Clone(scope.Vars), func(v expr.Var) bool { return !slices.Contains(slots, v.Slot) })
}

// enlist takes the next slot for a step's members, and returns the expression that makes a row of scope one.
func (c *compiler) enlist(p *probe, scope *expr.Scope) *expr.Expr {
	p.reads, p.summaries, p.memberSlot = readBy(p.def, scope), scope.NoEvent, c.slots
	c.slots++
	return &expr.Expr{Slot: event.NoSlot, Eval: func(*expr.Env) event.Value { return p.member(0) }}
}

// A member is kept as an object of these, and then its fields.
const (
	memberID = iota
	memberTime
	memberStage
	memberFields
)

// member returns the current row as one, or null if its key is not traced.
func (p *probe) member(stage int) event.Value {
	if !p.follows {
		return event.Value{}
	}
	s, values := p.s, make([]event.Value, memberFields, memberFields+len(p.reads))
	if values[memberID] = event.IntValue(0); s.cause != nil && !p.summaries {
		if values[memberID] = event.IntValue(int64(s.cause.ID)); s.cause.Origin == Unstored {
			values[memberID] = event.IntValue(int64(s.cause.Home))
		}
	}
	values[memberTime], values[memberStage] = event.TimeValue(s.env.Time), event.IntValue(int64(stage))
	for _, v := range p.reads {
		values = append(values, s.env.Row[v.Slot].Clone())
	}
	return event.ObjectValue(values)
}

func (p *probe) list(v *Visit, members []event.Value) {
	v.Total = len(members)
	fields := p.reads.fields()
	for i, member := range members {
		values := member.Items()
		id := uint64(values[memberID].Int())
		if v.Holds = v.Holds || id == p.Seek && id != 0; i < len(members)-p.MaxMembers {
			continue
		}
		m := Member{EventID: id, Time: values[memberTime].Time(), Row: Row{fields, event.CloneRow(values[memberFields:])}}
		if p.def.Pattern != nil {
			m.Stage = p.stageName(int(values[memberStage].Int()))
		}
		v.Members = append(v.Members, m)
	}
}

// stageName names one of the stages that take rows.
func (p *probe) stageName(stage int) string {
	for i, def := range p.def.Pattern.Stages {
		if def.Not.Set() {
			continue
		}
		if stage--; stage < 0 {
			return cmp.Or(def.Name.Value, fmt.Sprint("stage ", i+1))
		}
	}
	return ""
}

func (p *probe) taken(a *attempt) {
	if p.attempt = a; p.follows {
		a.objects = append(a.objects, p.member(a.stage))
	}
}

func (p *probe) push() {
	if !p.watching {
		p.first.push()
		return
	}
	left, paired := p.left, p.primaryLeft()
	p.entered, p.late, p.ended, p.attempt = true, false, false, nil
	if p.first.push(); p.left == left && !p.ended {
		p.describeEnd(paired)
	}
	p.entered = false
}

func (x *exit) push() {
	if x.left++; x.watching {
		x.describePassage()
	}
	x.next.push()
}

// visit adds one. It is good until the next is added.
func (p *probe) visit(result Result, message string) *Visit {
	_, stateful := p.step.(keeper)
	v := Visit{Path: p.outline.Path, Kind: p.outline.Kind, Label: p.outline.Label, Result: result, Late: p.late, Stateful: stateful, Message: message}
	switch frame := p.s.env.Row; {
	case result == Passed:
		v.Row = p.after.of(frame)
	case p.entered:
		v.Row = p.before.of(frame)
	}
	if p.outline.Kind == "filter" {
		v.Expression, v.Reads = p.def.Filter.Value, p.reads.of(p.s.env.Row)
	}
	p.visits = append(p.visits, v)
	return &p.visits[len(p.visits)-1]
}

func (p *probe) noted(n Note) {
	switch {
	case !p.watching:
	case n.Outcome == Late:
		p.late = true
	case n.Outcome == Suppressed:
		p.ended = true
		p.visit(WasSuppressed, Suppression(n.Emission))
	default:
		p.ended = true
		p.visit(HasFailed, n.Err.Error())
	}
}

// Suppression says why `once` has held a row back.
func Suppression(emission event.Time) string {
	return fmt.Sprintf("once holds it back: it is too near this key's emission of %s", emission)
}

// probedTimer makes a turn of each deadline.
type probedTimer struct {
	timer
	p *probe
}

// around returns t itself if there is no probe.
func (p *probe) around(t timer) timer {
	if p == nil {
		return t
	}
	return probedTimer{t, p}
}

func (t probedTimer) fire() {
	p, left := t.p, t.p.left
	p.begin()
	p.late, p.ended = false, false
	pattern, is := t.timer.(*patternStep)
	if is {
		p.attempt = pattern.keys[p.s.key].attempts[0]
	}
	if t.timer.fire(); is && p.watching && p.left == left {
		p.listAttempt(p.visit(Stopped, "the attempt ran out of time while it waited for "+p.stageName(p.attempt.stage)))
	}
	p.end()
}
