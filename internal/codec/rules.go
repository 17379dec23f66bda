package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// Check holds v, a value of the field's type, to the field's rules: required,
// min, max, pattern and values, through lists and objects. It applies no
// default. The error is [Problems].
func Check(f *event.Field, v event.Value) error {
	var r report
	r.checkAll(step{field: f}, v)
	return r.finish()
}

func (r *report) checkAll(at step, v event.Value) {
	if items := v.Items(); len(items) > 0 {
		t := &at.field.Type
		r.enter(at)
		for i, item := range items {
			if t.Item != nil {
				r.checkAll(step{field: t.Item, item: i + 1}, item)
			} else if i < len(t.Fields) {
				r.checkAll(step{field: &t.Fields[i]}, item)
			}
		}
		r.leave()
	}
	r.check(at, v)
}

// constrained reports whether [report.check] could refuse a value that is not null.
func constrained(f *event.Field) bool {
	return !f.Min.IsNull() || !f.Max.IsNull() || f.Pattern != nil || len(f.Values) > 0
}

// required reports whether input must give the field.
func required(f *event.Field) bool { return !f.Optional && f.Default.IsNull() }

const valueRequired = "a value is required: give one, or make the field optional"

// check holds v itself to its field's rules, and not what is in it.
func (r *report) check(at step, v event.Value) {
	f := at.field
	if v.IsNull() {
		if !f.Optional {
			r.add(at, valueRequired)
		}
		return
	}
	size, unit := v, ""
	switch v.Kind() {
	case event.KindString:
		size, unit = event.IntValue(int64(utf8.RuneCountInString(v.Str()))), " characters"
	case event.KindList:
		size, unit = event.IntValue(int64(len(v.Items()))), " items"
	}
	if !f.Min.IsNull() && size.Compare(f.Min) < 0 {
		r.add(at, fmt.Sprintf("%s is below the minimum of %s%s", r.show(at, v.String()), f.Min, unit))
	}
	if !f.Max.IsNull() && size.Compare(f.Max) > 0 {
		r.add(at, fmt.Sprintf("%s is above the maximum of %s%s", r.show(at, v.String()), f.Max, unit))
	}
	if f.Pattern != nil && !f.Pattern.MatchString(v.Str()) {
		r.add(at, fmt.Sprintf("%s does not match the pattern %s", r.show(at, v.String()), f.Pattern))
	}
	if len(f.Values) > 0 && !slices.ContainsFunc(f.Values, v.Equal) {
		allowed := make([]string, len(f.Values))
		for i, a := range f.Values {
			allowed[i] = a.String()
		}
		// The closest name would give away a value that is hidden or cut short.
		shown, near := r.show(at, v.String()), ""
		if strings.HasSuffix(shown, `"`) {
			near = v.String()
		}
		r.add(at, fmt.Sprintf("%s is not allowed: %s", shown, suggest.Fix(near, allowed)))
	}
}

// Complete does for a row that was computed what a decoder does for one that
// was read: it applies the fields' defaults, and lists every rule that is broken.
func Complete(schema event.Schema, row []event.Value) Problems {
	var r report
	for slot := range schema {
		if row[slot].IsNull() {
			row[slot] = schema[slot].Default
		}
		r.checkAll(step{field: &schema[slot]}, row[slot])
	}
	problems, _ := errors.AsType[Problems](r.finish())
	return problems
}
