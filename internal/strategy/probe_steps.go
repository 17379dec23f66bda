package strategy

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/eddy/event"
	"example.com/eddy/internal/window"
)

// describePassage records a row that is leaving the step.
func (p *probe) describePassage() {
	v, frame := p.visit(Passed, ""), p.s.env.Row
	switch st := p.step.(type) {
	case *lookupStep:
		v.Lookup = &Looked{Table: st.table.Name, Key: Row{Values: event.CloneRow(st.values)}, Row: Row{st.table.Schema, frame[st.slot].Clone().Items()}}
		for _, slot := range st.table.Key {
			f := st.table.Schema[slot]
			f.Sensitive = f.Sensitive || st.secret
			v.Lookup.Key.Fields = append(v.Lookup.Key.Fields, f)
		}
	case *patternStep:
		p.listAttempt(v)
	case *joinStep, stateless:
		if v.Message = "it has no partner, and the join is optional"; !frame[p.memberSlot].IsNull() {
			v.Message = ""
			p.list(v, frame[p.memberSlot:][:1])
		}
	case *slidingStep:
		if v.Window = p.extent(nil); p.def.Window.Size.Count == 0 {
			end := st.sliding.End(st.group())
			v.Window.Bounds = &window.Bounds{Start: end.Add(-p.def.Window.Size.Length), End: end}
		}
	case *timedStep:
		bounds := frame[st.resultSlot+st.resultCount:]
		v.Window = p.extent(&window.Bounds{Start: bounds[0].Time(), End: bounds[1].Time()})
	case *landmarkStep, *countStep:
		v.Window = p.extent(nil)
	}
	if p.def.Window != nil {
		p.list(v, frame[p.memberSlot].Items())
	}
	if v.Late {
		v.Message = "it is late: the step no longer holds all that belongs with it"
	}
}

// describeEnd records a row for which none has left the step. paired is what primaryLeft gave before it came.
func (p *probe) describeEnd(paired int) {
	switch st := p.step.(type) {
	case *emitStep:
		if p.s.repeats {
			p.visit(Stopped, "the version before has answered it")
			return
		}
		p.visit(Emitted, "").Row = Row{st.event.Definition.Payload(), event.CloneRow(st.event.Data[:st.event.Definition.Sent])}
	case *filterStep:
		p.visit(Stopped, p.def.Filter.Value+" is not true")
	case *countStep:
		v := p.visit(Held, fmt.Sprintf("it is row %d of the %d that fill its window", st.running.Rows(st.group()), st.size))
		v.Window, v.Awaits = p.extent(nil), 1
	case *timedStep:
		p.describeEntry(st.timed.Holding(st.group(), p.s.env.Time))
	case *patternStep:
		p.describeOffer(st)
	case *joinStep, stateless:
		switch {
		case p.primaryLeft() != paired || len(p.def.Join.Primary) == 0:
			p.visit(Stopped, "the secondary path has no row that matches")
		case p.late:
			p.visit(WasLate, "it is too old to be kept as a partner")
		}
	}
}

// primaryLeft returns how many rows have left the last step of a join's primary path.
func (p *probe) primaryLeft() int {
	if p.outline.Kind != "join" || len(p.def.Join.Primary) == 0 {
		return 0
	}
	return p.probes[&p.def.Join.Primary[len(p.def.Join.Primary)-1]].left
}

func (p *probe) describeEntry(windows []window.Bounds) {
	if p.late && (len(windows) == 0 || p.def.Window.Kind.Value != "hopping") {
		p.visit(WasLate, "it came too late for its window, and is left out").Window = p.extent(nil)
		return
	}
	v := p.visit(Held, "it entered a window, whose summary goes on when that closes")
	if len(windows) > 1 {
		v.Message = fmt.Sprintf("it entered %d windows, whose summaries go on as they close: this one first", len(windows))
	}
	v.Window, v.Awaits = p.extent(&windows[len(windows)-1]), len(windows)
}

func (p *probe) describeOffer(st *patternStep) {
	switch {
	case p.late:
		p.visit(WasLate, "it came after a newer row or deadline of its key, or too far behind the watermark, and is left out")
	case len(st.takers) > 0:
		p.attempt = st.takers[0]
		next := "waits for its deadline"
		if p.attempt.stage <= st.last {
			next = "waits for " + p.stageName(p.attempt.stage)
		}
		if len(st.takers) > 1 {
			next = fmt.Sprintf("%s, and so did %d more", next, len(st.takers)-1)
		}
		v := p.visit(Held, "an attempt took it that "+next)
		v.Until = st.takers[len(st.takers)-1].deadline
		p.listAttempt(v)
	case len(st.stopped) > 0:
		p.attempt = st.stopped[0]
		v := p.visit(Stopped, fmt.Sprintf("it fits a `not` stage, which ended %d of the key's attempts", len(st.stopped)))
		p.listAttempt(v)
		v.Holds = slices.ContainsFunc(st.stopped, func(a *attempt) bool {
			return slices.ContainsFunc(a.objects[st.last+1:], func(m event.Value) bool { return uint64(m.Items()[memberID].Int()) == p.Seek })
		})
	default:
		p.visit(Stopped, "it fits neither the first stage, nor one that an attempt is waiting for")
	}
}

func (p *probe) listAttempt(v *Visit) {
	st := p.step.(*patternStep)
	v.Window = &Extent{"pattern", event.DurationValue(st.within).String(), &window.Bounds{Start: p.attempt.deadline.Add(-st.within), End: p.attempt.deadline}}
	p.list(v, p.attempt.objects[st.last+1:])
}

func (p *probe) extent(bounds *window.Bounds) *Extent {
	def := p.def.Window
	e := &Extent{Kind: def.Kind.Value, Size: def.Size.Field, Bounds: bounds}
	switch {
	case def.Size.Count > 0:
		e.Size = english.Plural(def.Size.Count, "event", "")
	case def.Size.Months > 0:
		e.Size = fmt.Sprint(def.Size.Months, "mo")
	case def.Size.Length+def.Gap.Value > 0:
		e.Size = event.DurationValue(def.Size.Length + def.Gap.Value).String()
	}
	return e
}
