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
	var missing []string
	found := 0
	for i := range d.root.slots {
		if s := &d.root.slots[i]; s.rank != unmatched {
			found++
		} else if required(s.field) {
			missing = append(missing, inputName(s.field))
		}
	}
	// An envelope's own "time" may fill one field, and the others may all be optional.
	if len(missing) > 0 || found <= 1 && found < len(d.root.slots) {
		if hint := d.wrapping(text, found); hint != "" {
			d.root.clear()
			return Problems{hint}
		}
	}
	d.fill(d.root, row)
	if len(missing) > 0 {
		d.suggestKeys(text, missing)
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

func (d *Decoder) suggestKeys(text string, missing []string) {
	var spare []string
	for name := range d.members(text) {
		if len(spare) < maxSuggestedFrom && len(name) <= maxLeadBytes && d.root.names.find(name, looseOwnName).rank == unmatched {
			spare = append(spare, name)
		}
	}
	for i := range d.root.slots {
		f := d.root.slots[i].field
		if !slices.Contains(missing, inputName(f)) {
			continue
		}
		if closest := suggest.Closest(inputName(f), spare); closest != "" {
			for j, problem := range d.problems {
				if problem == f.Name+": "+valueRequired {
					d.problems[j] = fmt.Sprintf("%s: a value is required: did you mean it by %s? Rename that, or give the field a `column`",
						f.Name, show(closest, false))
				}
			}
		}
	}
}
