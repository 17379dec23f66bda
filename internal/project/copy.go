package project

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var plainScalar = regexp.MustCompile(`^\pL([ :]?[\pL\d_()])*$`)

// Copy returns a definition that has no mistakes under another name, with its comments and layout. The copy
// has its own label, an event its own type, and a strategy emits an event of its own name, as a shadow if asked.
func (d Definition) Copy(name string, shadow bool) Definition {
	s, ok := newLoader("").definition(d)
	if d.Name = name; !ok {
		return d
	}
	type splice struct {
		from, to int
		text     string
	}
	var splices []splice
	text := s.Pos.File.text
	offset := func(p Pos) int { return len(text) - len(p.cursor().rest) }
	end := func(t Text) int {
		_, end := t.span(0, len(strings.TrimSpace(t.Value)))
		if t.Quoted {
			return offset(end) + strings.IndexAny(text[offset(end):], `"'`) + 1
		}
		return offset(end)
	}
	set := func(t Text, value string) {
		if !plainScalar.MatchString(value) || value == "null" {
			value = strconv.Quote(value)
		}
		// An alias has the place of its anchor.
		if t.Set() && !slices.ContainsFunc(splices, func(s splice) bool { return s.from == offset(t.Pos) }) {
			splices = append(splices, splice{offset(t.Pos), end(t), value})
		}
	}
	set(s.text("name"), name)
	set(s.text("label"), strings.TrimSpace(s.text("label").Value)+" ("+name+")")
	set(s.text("type"), name)
	set(s.get("emit").text("event"), name)
	switch at := end(s.text("name")); {
	case !shadow:
	case s.has("shadow"):
		set(s.text("shadow"), "true")
	case s.flow:
		splices = append(splices, splice{at, at, ", shadow: true"})
	default:
		at += strings.Index(text[at:]+"\n", "\n")
		splices = append(splices, splice{at, at, "\n" + strings.Repeat(" ", s.key("name").Pos.Column-1) + "shadow: true"})
	}
	slices.SortFunc(splices, func(a, b splice) int { return b.from - a.from })
	for _, s := range splices {
		text = text[:s.from] + s.text + text[s.to:]
	}
	d.Source = text
	return d
}
