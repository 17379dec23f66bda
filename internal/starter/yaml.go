package starter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// A document is YAML that is being written, with its comments.
type document struct{ strings.Builder }

func newDocument(comment string) *document {
	d := &document{}
	d.line("# yaml-language-server: $schema=%s\n\n# %s", schemaFile, comment)
	return d
}

func (d *document) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }
func (d *document) bytes() []byte                   { return []byte(d.String()) }

// role writes the key that names f, or else a comment that says what is lost without it.
func (d *document) role(key string, f *field, with, without string) {
	if f != nil {
		d.line("%s: %s # %s", key, f, with)
	} else {
		d.line("# %s: FIELD # %s", key, without)
	}
}

func (m *model) eventYAML() []byte {
	d := newDocument("Drafted from one file. Another may leave more fields empty: a ? after a type makes it optional.")
	for _, doubt := range m.doubts {
		d.line("# %s", doubt)
	}
	d.line("kind: event\nname: %s", m.name)
	d.role("id", m.id, "An event that repeats one is a duplicate, and counts once.", "Without it, an event that is sent twice counts twice.")
	d.role("time", m.time, "Windows go by this, not by when it arrives.", "Without it, an event's time is its arrival.")
	d.role("reference", m.reference, "Whom it is about: the server finds events by it.", "Whom it is about, to find events by.")
	if m.time != nil && m.time.local && !strings.HasPrefix(m.time.format, "unix") {
		d.line("zone: UTC # The file's times have no offset. If they are local, name their zone, such as Europe/London.")
	}
	var csv []string
	for _, setting := range [][2]string{{"encoding", m.dialect.Encoding}, {"delimiter", m.dialect.Delimiter}, {"decimal", m.dialect.Decimal}, {"sheet", m.dialect.Sheet}} {
		if setting[1] != "" {
			csv = append(csv, fmt.Sprintf("%s: %q", setting[0], setting[1]))
		}
	}
	if m.dialect.NoHeader {
		csv = append(csv, "header: false")
	}
	if csv != nil {
		d.line("csv: {%s}", strings.Join(csv, ", "))
	}
	d.fields(m.fields, "")
	return d.bytes()
}

func (d *document) fields(fields []*field, indent string) {
	d.line("%sfields:", indent)
	for _, f := range fields {
		d.field(f.name, f, indent+"  ")
	}
}

func (d *document) field(key string, f *field, indent string) {
	kind, comment := f.kind.String(), ""
	var keys []string
	if f.optional {
		keys = append(keys, "optional: true")
	}
	if f.format != "" {
		keys = append(keys, fmt.Sprintf("format: %q", f.format))
	}
	if f.timeOfDay != nil {
		keys = append(keys, "timeOfDay: "+f.timeOfDay.name)
	}
	if f.place > 0 {
		keys = append(keys, fmt.Sprint("column: ", f.place))
	} else if f.name != "" && !codec.SameName(f.name, f.column.name) {
		keys = append(keys, fmt.Sprintf("column: %q", f.column.name))
	}
	if f.sensitive {
		keys, comment = append(keys, "sensitive: true"), " # Masked for viewers, and never logged."
	} else if f.count() == 0 {
		comment = " # The file has no value to tell its type by."
	}
	switch {
	case f.kind >= event.KindList:
		d.line("%s%s:", indent, key)
		for _, line := range slices.Insert(keys, 0, "type: "+kind) {
			d.line("%s  %s", indent, line)
		}
		if f.items != nil {
			d.field("items", f.items, indent+"  ")
		} else {
			d.fields(f.fields, indent+"  ")
		}
	case len(keys) == 0:
		d.line("%s%s: %s%s", indent, key, kind, comment)
	case len(keys) == 1 && f.optional:
		d.line("%s%s: %s?%s", indent, key, kind, comment)
	default:
		d.line("%s%s: {type: %s, %s}%s", indent, key, kind, strings.Join(keys, ", "), comment)
	}
}

func (m *model) strategyName() string { return m.name + "Burst" }

// outputs returns the names of what the strategy computes, which no field has.
func (m *model) outputs() (key, count, total string) {
	var taken []string
	for _, f := range m.fields {
		taken = append(taken, f.name)
	}
	if key = m.key.String(); m.key != m.reference {
		key = fieldName(key, 0, taken)
	}
	return key, fieldName("Count", 0, taken), fieldName("Total", 0, taken)
}

func (m *model) strategyYAML() []byte {
	key, count, total := m.outputs()
	d := newDocument("A strategy to start from. What passes all its steps is emitted as a new event, of the strategy's name.")
	d.line("kind: strategy\nname: %s\ndescription: Three or more within a day.\nfrom: %s", m.strategyName(), m.name)
	d.role("key", m.key, "Each has a window of its own.", "Without it, all events share one window.")
	d.line("steps:\n  # A sliding window adds its aggregates to each event.\n  - window: sliding\n    size: 24h\n    aggregate:\n      %s: count()", count)
	if m.amount != nil {
		d.line("      %s: sum(%s)", total, m.amount)
	}
	d.line("  - filter: %s >= 3\nemit:\n  once: 24h # No second alert for the same burst.\n  fields:", count)
	if m.key != nil {
		d.line("    %s: %s", key, m.key)
	}
	d.line("    %s: %[1]s", count)
	if m.amount != nil {
		d.line("    %s: %[1]s", total)
	}
	return d.bytes()
}

func (m *model) testYAML() []byte {
	_, count, total := m.outputs()
	alert := count + ": 3"
	if m.amount != nil {
		alert += ", " + total + ": 60"
	}
	d := newDocument("A test starts empty, on a simulated clock. These values are made up.")
	d.line("kind: test\nname: the third within a day is an alert\nsteps:")
	d.line("  - send: %s\n    data:\n      - %s\n      - %s", m.name, m.sample(m.fields, 1), m.sample(m.fields, 2))
	d.line("    expect: {%s: []}", m.strategyName())
	d.line("  - send: %s\n    data: %s", m.name, m.sample(m.fields, 3))
	d.line("    expect:\n      %s: [{%s}]", m.strategyName(), alert)
	return d.bytes()
}

// sample makes up the nth object, with the fields that are required or have a role.
func (m *model) sample(fields []*field, n int) string {
	var members []string
	for _, f := range fields {
		if !f.optional || m.hasRole(f) {
			members = append(members, f.name+": "+m.sampleValue(f, n))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (m *model) hasRole(f *field) bool {
	return f == m.id || f == m.time || f == m.key || f == m.amount || slices.ContainsFunc(f.fields, m.hasRole)
}

func (m *model) sampleValue(f *field, n int) string {
	switch {
	case f.clock.all() && f.kind == event.KindString && f != m.id && f != m.key:
		return fmt.Sprintf(`"1%d:00"`, n)
	case f == m.time && !f.colon && !strings.HasPrefix(f.format, "unix"):
		return "2026-03-02"
	// Without an id, any of these may be made one, and the test must still pass.
	case f == m.id, m.id == nil && f != m.key && (f.kind == event.KindString || f.kind == event.KindInt):
		return strconv.Itoa(n)
	case f == m.amount:
		return strconv.Itoa(10 * n)
	case f.kind == event.KindTime:
		return fmt.Sprintf("2026-03-02T1%d:00:00Z", n)
	case f.kind == event.KindObject:
		return m.sample(f.fields, n)
	case f.kind == event.KindList:
		return "[]"
	case f.kind == event.KindBool:
		return "false"
	case f.kind.IsNumber():
		return "1"
	}
	return "a"
}
