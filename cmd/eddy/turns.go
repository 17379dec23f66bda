package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-faster/jx"

	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/httpapi"
)

// rowText returns a row's fields on one line. It leaves out those that shown, if not nil, has already, and adds the others to it.
func rowText(row httpapi.Object, shown map[string]string) string {
	var parts []string
	_ = jx.DecodeBytes(row.RawMessage).Obj(func(d *jx.Decoder, name string) error { // What is no object has no fields.
		value, err := d.Raw()
		if shown[name] != value.String() {
			parts = append(parts, name+"="+value.String())
		}
		if shown != nil {
			shown[name] = value.String()
		}
		return err
	})
	return strings.Join(parts, "  ")
}

// hideNulls counts a row's null fields as shown.
func hideNulls(row httpapi.Object, shown map[string]string) {
	fields := map[string]string{}
	rowText(row, fields)
	for name, value := range fields {
		if value == "null" {
			shown[name] = value
		}
	}
}

// turn shows, for each step, what it added to the row.
func (p *page) turn(prefix string, t *httpapi.Turn, members bool) {
	cause := cmp.Or(labelled("event ", t.EventID), "a deadline")
	p.line(1, "%s%s at %s%s", prefix, cause, t.Time, labelled(", key ", oneLine(t.Key)))
	shown := map[string]string{}
	if t.EventID == p.subject.EventID {
		rowText(p.subject.Data, shown)
	}
	for _, s := range t.Steps {
		title := strings.TrimSuffix(s.Path+" "+s.Kind, " "+s.Path)
		if s.Label != "" {
			title += " (" + oneLine(s.Label) + ")"
		}
		if s.Outcome == "emitted" {
			p.line(2, "%s: %s", title, s.Outcome)
			p.line(3, "%s", cmp.Or(rowText(s.Row, nil), "no fields"))
			continue
		}
		if s.Expression != "" {
			p.line(2, "%s: %s", title, s.Outcome)
			p.line(3, "%s%s", oneLine(s.Expression), labelled(", with ", rowText(s.Values, nil)))
			continue
		}
		p.line(2, "%s: %s%s", title, s.Outcome, labelled(", ", oneLine(s.Message)))
		if s.Kind == "split" || s.Kind == "source" { // The fields of other paths and events say nothing.
			hideNulls(s.Row, shown)
		}
		if added := rowText(s.Row, shown); added != "" {
			p.line(3, "%s", added)
		}
		if l := s.Lookup; l != nil && l.Row.RawMessage == nil {
			p.line(3, "%s has no row for %s", l.Table, rowText(l.Key, nil))
		} else if l != nil {
			p.line(3, "from the row of %s for %s", l.Table, rowText(l.Key, nil))
		}
		if s.Window != nil {
			p.line(3, "%s", windowText(s))
		}
		if members && s.Kind == "join" && s.Total > 0 {
			p.line(3, "paired with")
		}
		if members {
			p.members(s)
		}
	}
}

func windowText(s httpapi.TurnStep) string {
	w := s.Window
	text := w.Kind + labelled(" ", w.Size)
	if w.Start != "" && w.Kind == "sliding" {
		text += fmt.Sprintf(" (%s, %s]", w.Start, w.End)
	} else if w.Start != "" {
		text += fmt.Sprintf(" [%s, %s)", w.Start, w.End)
	}
	if s.Outcome == "passed" || s.Total > 0 {
		text += ", " + filerun.Count(s.Total, "row")
	}
	return text
}

func (p *page) members(s httpapi.TurnStep) {
	if hidden := s.Total - len(s.Events); hidden > 0 {
		p.line(4, "… %d older (see --limit)", hidden)
	}
	for _, m := range s.Events {
		p.line(4, "%s%s  %s  %s", cmp.Or(labelled("event ", m.EventID), "row"), labelled(" as ", m.Stage), m.Time, rowText(m.Values, nil))
	}
}
