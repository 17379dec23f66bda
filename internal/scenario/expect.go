package scenario

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/suggest"
)

// maxShown is how many events a failure lists.
const maxShown = 5

// Check reports what the tests expect that no event could have: unknown fields, and values of the wrong type.
func Check(p *project.Project, e *engine.Engine) (mistakes project.Diagnostics) {
	for _, test := range p.Tests {
		for _, step := range test.Steps {
			if step.Apply != nil {
				break // The fields may be others from here on.
			}
			for _, expected := range step.Expect {
				if e.Incomplete(expected.Name.Value) {
					continue
				}
				d := e.Event(expected.Name.Value)
				for _, want := range expected.Events {
					comparison{d.Zone, &mistakes, nil}.compare(d.Name, event.ObjectOf(d.Fields), want, event.Value{})
				}
			}
		}
	}
	return mistakes
}

func (r *run) expect(expected project.Expected) {
	r.match(expected, "been emitted", r.node.Definition(expected.Name.Value).Zone, r.emitted(expected.Name))
}

// emitted returns the events of a name since the last expect.
func (r *run) emitted(name project.Text) (got []observed) {
	for _, shadow := range []bool{false, true} {
		q := node.Everything()
		q.Name, q.Shadow, q.After, q.Status = name.Value, shadow, r.expectedTo, new(event.Accepted)
		r.check(name.Pos, r.node.Search(context.Background(), q, func(s *node.Stored, _ uint64) bool {
			if s.Maker != node.Sender && !s.History {
				got = append(got, observed{s.Definition.Fields, s.Data})
			}
			return true
		}))
	}
	return got
}

// observed is an emitted event's data, or what a call carried.
type observed struct {
	fields event.Schema
	values []event.Value
}

func (r *run) match(expected project.Expected, verb string, zone *time.Location, got []observed) {
	name := expected.Name.Value
	if len(got) != len(expected.Events) {
		r.failures.At(expected.Name, fmt.Sprintf("%s should have %s %s, and has %s %s",
			name, verb, times(len(expected.Events)), verb, times(len(got))), r.describe(name, got))
		return
	}
	for i, want := range expected.Events {
		comparison{zone, &r.failures, &r.failures}.compare(
			fmt.Sprintf("%s[%d]", name, i+1), event.ObjectOf(got[i].fields), want, event.ObjectValue(got[i].values))
	}
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return strconv.Itoa(n) + " times"
}

// describe shows what there was, and what may have kept back the rest.
func (r *run) describe(name string, got []observed) string {
	var parts []string
	for _, one := range got {
		parts = append(parts, string(codec.NewEncoder(one.fields).AppendJSON(nil, one.values)))
	}
	for _, s := range r.node.Project().Strategies {
		for outcome := strategy.Late; outcome <= strategy.Failed && s.Emit.Event.Value == name; outcome++ {
			r.check(s.Pos, r.node.Notes(context.Background(), s.Name.Value, outcome, 0, func(n node.Note) bool {
				if n.ID > r.expectedTo {
					parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s in %s, at %s: %s", n.Outcome, n.Step, n.Time, n.Error), ": "))
				}
				return n.ID > r.expectedTo
			}))
		}
	}
	for _, a := range r.node.Project().Agents {
		deliveries, err := r.node.Deliveries(a.Name.Value, false, 0, maxShown)
		r.check(a.Pos, err)
		for _, d := range deliveries {
			if d.Error != "" {
				parts = append(parts, fmt.Sprintf("%s is %s: %s", d.Agent, d.State, d.Error))
			}
		}
	}
	if len(parts) > maxShown {
		parts = append(parts[:maxShown], fmt.Sprintf("and %d more", len(parts)-maxShown))
	}
	return strings.Join(parts, "; ")
}

// comparison holds a value against what a test wrote for it.
type comparison struct {
	zone *time.Location
	// mistakes takes what could match no value, and differences, if not nil, what does not match this one.
	mistakes, differences *project.Diagnostics
}

func (c comparison) compare(path string, t event.Type, want project.Data, got event.Value) {
	same := !got.IsNull()
	switch {
	case want.Kind == event.KindNull:
		same = got.IsNull()
	case want.Kind == event.KindObject && t.Kind == event.KindObject:
		for i, key := range want.Keys {
			slot := t.Fields.Index(key.Value)
			if slot < 0 {
				c.mistakes.At(key, fmt.Sprintf("%s has no field %s", path, key.Value), suggest.Fix(key.Value, t.Fields.Names()))
				continue
			}
			c.part(path+"."+key.Value, t.Fields[slot].Type, want.Items[i], got.Items(), slot)
		}
	case want.Kind == event.KindList && t.Kind == event.KindList:
		same = same && len(got.Items()) == len(want.Items)
		items := c
		if !same {
			items.differences = nil // The list has the difference, and each item after a missing one would repeat it.
		}
		for i, item := range want.Items {
			items.part(fmt.Sprintf("%s[%d]", path, i+1), t.Item.Type, item, got.Items(), i)
		}
	case want.Kind == event.KindString && t.Kind < event.KindList:
		var err error
		if same, err = c.scalar(t, want.Text, got); err != nil {
			c.mistakes.Add(want.Pos, len(want.Text), fmt.Sprintf("%s has the type %s: %v", path, t, err), "")
			return
		}
	default:
		c.mistakes.Add(want.Pos, 1, fmt.Sprintf("%s has the type %s, which is not what is written here", path, t), "")
		return
	}
	if !same && c.differences != nil {
		written := asWritten(want)
		if t.Kind == event.KindString {
			written = string(want.JSON())
		}
		shown := got.String()
		if got.Kind() == event.KindString {
			shown = strconv.Quote(shown)
		}
		c.differences.Add(want.Pos, len(want.Text), fmt.Sprintf("%s should be %s, and is %s", path, written, shown), "")
	}
}

// asWritten returns d on one line, without the quotes that would make its numbers look like text.
func asWritten(d project.Data) string {
	parts := make([]string, len(d.Items))
	for i, item := range d.Items {
		if parts[i] = asWritten(item); d.Kind == event.KindObject {
			parts[i] = d.Keys[i].Value + ": " + parts[i]
		}
	}
	switch d.Kind {
	case event.KindNull:
		return "null"
	case event.KindList:
		return "[" + strings.Join(parts, ", ") + "]"
	case event.KindObject:
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return d.Text
}

// part compares one item or field. Where it is missing, its parent has the difference.
func (c comparison) part(path string, t event.Type, want project.Data, items []event.Value, i int) {
	var got event.Value
	if i < len(items) {
		got = items[i]
	} else {
		c.differences = nil
	}
	c.compare(path, t, want, got)
}

func (c comparison) scalar(t event.Type, want string, got event.Value) (same bool, err error) {
	if digits, about := strings.CutPrefix(want, "~"); about && t.Kind.IsNumber() {
		return roundsTo(got, digits)
	}
	if t.Kind == event.KindNull {
		return false, nil
	}
	v, err := codec.ParseValue(&event.Field{Type: t}, want, c.zone)
	return v.Equal(got), err
}

// roundsTo reports whether a number is want when it is rounded to as many places as want has.
func roundsTo(got event.Value, want string) (bool, error) {
	target, err := event.ParseDecimal(want)
	if err != nil || strings.ContainsAny(want, "eE") {
		return false, fmt.Errorf("~%s is not a number written out, such as ~0.333", want)
	}
	text := got.String()
	if got.Kind() == event.KindFloat {
		text = strconv.FormatFloat(got.Float(), 'f', event.DecimalPlaces, 64)
	}
	_, places, _ := strings.Cut(want, ".")
	exact, err := event.ParseDecimal(text)
	rounded, _ := exact.Round(int64(len(places)))
	return err == nil && rounded == target, nil
}
