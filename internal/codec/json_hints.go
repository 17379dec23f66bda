package codec

import (
	"fmt"
	"iter"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// fillRecord fills row from the tokens that [Decoder.scanObject] found in text.
// Where fields are missing, it looks for the reason in the rest of the record.
func (d *Decoder) fillRecord(text string, row []event.Value) error {
	named := d.fill(d.root, row)
	// An envelope's own "time" may fill one field, and the others may all be optional.
	if d.count == 0 && (named > 1 || named == len(d.root.slots)) {
		return nil
	}
	if named < len(d.root.slots) {
		if hint := d.wrapping(text, named); hint != "" {
			d.problems, d.count = Problems{hint}, 1
		} else if d.count > 0 {
			d.suggestKeys(text)
		}
	}
	return d.finish()
}

// members yields what it can of an object's members, though the text be cut short.
func (d *Decoder) members(text string) iter.Seq2[string, string] {
	return func(yield func(name, fromValue string) bool) {
		for i := 0; ; {
			name, end, more, _ := d.scanKey(text, i, i == 0)
			if end = skipSpace(text, end); !more || !yield(name, text[end:]) {
				return
			}
			var err error
			if _, i, err = d.scanValue(text, end, 0); err != nil {
				return
			}
		}
	}
}

// wrapping explains a record that holds payloads instead of being one, or returns "".
// The record itself names found fields.
func (d *Decoder) wrapping(text string, found int) string {
	var typed, data bool
	for name, value := range d.members(text) {
		if d.root.names.find(name, looseOwnName).rank != unmatched {
			continue
		}
		switch byteAt(value, 0) {
		case '"':
			typed = typed || oneOf(name, "eventType", "event_type")
		case '{':
			data = data || oneOf(name, "data")
		case '[':
			if d.countFields(value[skipSpace(value, 1):]) > found {
				return fmt.Sprintf("this object wraps the records in an array named %s: give the array alone, as `jq '.[%[1]s]'` prints it", show(name, false))
			}
		}
	}
	if typed && data {
		return "this is an envelope, as `eddy run` prints, where a bare payload is expected: give its data alone, as `jq -c .data` prints it"
	}
	return ""
}

func (d *Decoder) countFields(object string) (n int) {
	for name := range d.members(object) {
		n += len(d.root.names.find(name, looseOwnName).slots)
	}
	return n
}

// maxSuggestedFrom is how many undeclared names are compared with a missing one.
const maxSuggestedFrom = 200

func (d *Decoder) suggestKeys(text string) {
	var spare []string
	for name := range d.members(text) {
		if len(spare) < maxSuggestedFrom && len(name) <= maxLeadBytes && d.root.names.find(name, looseOwnName).rank == unmatched {
			spare = append(spare, name)
		}
	}
	for i := range d.root.slots {
		f := d.root.slots[i].field
		if at := slices.Index(d.problems, f.Name+": "+valueRequired); at >= 0 {
			if closest := suggest.Closest(inputName(f), spare); closest != "" {
				d.problems[at] = fmt.Sprintf("%s: a value is required: if %s is meant, rename it or give the field a `column`",
					f.Name, show(closest, false))
			}
		}
	}
}
