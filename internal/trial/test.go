package trial

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/scenario"
)

// test returns a test that repeats the trial. What it expects is recorded by running
// it as `eddy test` does, with the project's agents and own rows, so it passes there.
func (r *run) test(t *Trial) string {
	name := "trial of " + r.Strategy
	for n := 2; slices.ContainsFunc(r.Project.Tests, func(t *project.Test) bool { return t.Name.Value == name }); n++ {
		name = fmt.Sprintf("trial %d of %s", n, r.Strategy)
	}
	steps, hides := r.liveRows()
	first := len(steps)
	for _, step := range r.Steps {
		steps = append(steps, step.yaml())
	}
	head := fmt.Sprintf("kind: test\nname: %s\nstart: %s\nsteps:\n", name, r.Start)
	if len(steps) == 0 {
		return "# A test needs a step.\n"
	}
	definitions := slices.DeleteFunc(r.Project.Definitions(), func(d project.Definition) bool { return d.Kind == "test" })
	p, mistakes := r.Project.With(append(definitions, project.Definition{Kind: "test", Name: name, Source: head + strings.Join(steps, "")}))
	var recorded []scenario.Recorded
	emits := r.subject.Emits
	if len(mistakes) == 0 {
		recorded, mistakes = scenario.Record(r.ctx, p, p.Tests[len(p.Tests)-1], emits.Name)
	}
	if len(mistakes) > 0 {
		return fmt.Sprintf("# This trial cannot be a test: %q\n", mistakes[0].Message)
	}
	differs := false
	for i, result := range t.Steps {
		got := recorded[first+i]
		if got.Status != event.Accepted {
			steps[first+i] += "    status: " + got.Status.String() + "\n"
		}
		if r.Steps[i].Rows == "" || len(got.Emitted) > 0 {
			steps[first+i] += r.expectation(got.Emitted)
		}
		own := slices.DeleteFunc(slices.Clone(result.Emitted), func(e *event.Event) bool { return e.Definition != emits })
		differs = differs || got.Status != result.Status || !slices.EqualFunc(own, got.Emitted, func(e *event.Event, data []event.Value) bool {
			return slices.EqualFunc(r.shownOf(e.Data), r.shownOf(data), event.Value.Equal)
		})
	}
	if hides {
		head = "# Sensitive values of live rows have been replaced.\n" + head
	}
	if differs {
		head = "# It expects other results than the trial gave: in a test, agents run, and tables have only the project's rows and these.\n" + head
	}
	return head + strings.Join(steps, "")
}

func (s Step) yaml() string {
	switch data := "    data: " + flow(s.Data) + "\n"; {
	case s.Send != "":
		return "  - send: " + s.Send + "\n" + data
	case s.Rows != "":
		return "  - rows: " + s.Rows + "\n" + data
	}
	length, _ := event.ParseDuration(s.Advance)
	return "  - advance: " + event.DurationValue(length).String() + "\n"
}

// hidden reports whether a field of what is emitted may hold a table's secret. Every reader of the project can see a test.
func (r *run) hidden(f event.Field) bool {
	return f.HasSensitive() && slices.ContainsFunc(r.tables, func(t *table) bool { return t.Schema.HasSensitive() })
}

func (r *run) shownOf(data []event.Value) (shown []event.Value) {
	for slot, f := range r.subject.Emits.Fields {
		if !r.hidden(f) {
			shown = append(shown, data[slot])
		}
	}
	return shown
}

func (r *run) expectation(emitted [][]event.Value) string {
	d := r.subject.Emits
	if len(emitted) == 0 {
		return fmt.Sprintf("    expect: {%s: []}\n", scalar(d.Name))
	}
	text, encoder := fmt.Sprintf("    expect:\n      %s:\n", scalar(d.Name)), codec.NewEncoder(slices.DeleteFunc(slices.Clone(d.Fields), r.hidden))
	for _, data := range emitted {
		text += "        - " + flow(encoder.AppendJSON(nil, r.shownOf(data))) + "\n"
	}
	return text
}

// liveRows returns steps that write the rows that were looked up, and whether they hide anything.
func (r *run) liveRows() (steps []string, hides bool) {
	for _, t := range r.tables {
		var rows strings.Builder
		for _, row := range t.found {
			plain, fits := r.disguise(t, row)
			if hides = hides || !fits || !slices.EqualFunc(plain, row, event.Value.Equal); fits {
				rows.WriteString("      - " + flow(codec.NewEncoder(t.Schema).AppendJSON(nil, plain)) + "\n")
			}
		}
		if rows.Len() > 0 {
			steps = append(steps, "  - rows: "+t.Name+"\n    data:\n"+rows.String())
		}
	}
	return steps, hides
}

// disguise returns a row with stand-ins for its sensitive values, but for a key that the trial was sent. It may not fit the table.
func (r *run) disguise(t *table, row []event.Value) (plain []event.Value, fits bool) {
	plain = slices.Clone(row)
	for slot, f := range t.Schema {
		switch sent := func(s Step) bool { return bytes.Contains(s.Data, []byte(row[slot].String())) }; {
		case !f.HasSensitive() || row[slot].IsNull():
		case !slices.Contains(t.Key, slot):
			plain[slot] = standIn(f)
		case !slices.ContainsFunc(r.Steps, sent):
			return nil, false
		}
	}
	_, err := decode(t.Schema, len(plain), t.def.Zone, codec.NewEncoder(t.Schema).AppendJSON(nil, plain))
	return plain, err == nil
}

func standIn(f event.Field) event.Value {
	switch kind := f.Type.Kind; {
	case f.Optional || !f.Default.IsNull():
		return f.Default
	case len(f.Values) > 0:
		return f.Values[0]
	case kind == event.KindObject:
		fields := make([]event.Value, len(f.Type.Fields))
		for i, part := range f.Type.Fields {
			fields[i] = standIn(part)
		}
		return event.ObjectValue(fields)
	case !f.Min.IsNull() && kind != event.KindString && kind != event.KindList:
		return f.Min
	}
	return map[event.Kind]event.Value{
		event.KindString: event.StringValue(event.Mask), event.KindInt: event.IntValue(0), event.KindDecimal: event.DecimalValue(event.Decimal{}),
		event.KindFloat: event.FloatValue(0), event.KindBool: event.BoolValue(false), event.KindTime: event.TimeValue(0),
		event.KindDuration: event.DurationValue(0), event.KindList: event.ListValue([]event.Value{}),
	}[f.Type.Kind]
}

var word = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func scalar(text string) string {
	if word.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// flow returns valid JSON, or nil for an empty object, as one line of YAML.
func flow(json []byte) string {
	if json == nil {
		return "{}"
	}
	return flowValue(jx.DecodeBytes(json))
}

func flowValue(d *jx.Decoder) string {
	var parts []string
	switch d.Next() {
	case jx.Object:
		_ = d.Obj(func(d *jx.Decoder, key string) error {
			parts = append(parts, scalar(key)+": "+flowValue(d))
			return nil
		})
		return "{" + strings.Join(parts, ", ") + "}"
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error { parts = append(parts, flowValue(d)); return nil })
		return "[" + strings.Join(parts, ", ") + "]"
	case jx.String:
		text, _ := d.Str()
		return scalar(text)
	}
	raw, _ := d.Raw()
	return string(bytes.TrimSpace(raw))
}
