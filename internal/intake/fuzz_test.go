package intake_test

import (
	"testing"

	"example.com/eddy/internal/codec"
)

// FuzzStoredForm holds that an event with any stored form and bytes is refused, or sent again as one that replaces it.
func FuzzStoredForm(f *testing.F) {
	d := newDecoder(f, definitions)
	rows, _ := d.Payloads("Payment", []byte("ID;Account;Amount\n1;a;5,25\n"), codec.Dialect{}, from)
	wrapped, _ := d.Wrapped([]byte(`{"event":"Payment"}`), []byte(`{"ID":"1"}`), from)
	whole, _ := d.Envelopes([]byte(envelopes[0][0]), from)
	for _, s := range append(append(rows, wrapped...), whole...) {
		f.Add(s.Form, s.Raw, []byte(nil))
		f.Add(s.Form, s.Raw, s.Raw)
	}
	f.Fuzz(func(t *testing.T, form, raw, corrected []byte) {
		old := stored(rows[0])
		old.Form, old.Raw = form, raw
		if s, err := d.Again(old, corrected); err == nil && (s.Replaces != old.ID || len(s.Problems) == 0 && s.Event.Definition == nil) {
			t.Fatalf("it replaces %d as %s", s.Replaces, describe(s))
		}
	})
}
