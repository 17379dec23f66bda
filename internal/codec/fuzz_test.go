package codec_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":"x\u00e9\n","b":[1,{"c":null}]}`, `{ "b" : -1.5e3 , "a" : true }`, `{"l":["x",1]}`, `{"a":01}`, `{}`} {
		f.Add([]byte(seed))
	}
	schema := append(fields("a string?"), event.Field{Name: "l", Type: event.ListOf(event.Type{Kind: event.KindString}), Optional: true})
	d, row := codec.NewDecoder(schema, nil), make([]event.Value, 2) // Shared, so that keys are predicted wrongly too.
	f.Fuzz(func(t *testing.T, object []byte) {
		var members map[string]json.RawMessage
		valid := json.Unmarshal(object, &members) == nil && members != nil && utf8.Valid(object)
		err := d.JSON(object, row)
		if err == nil && !valid || err != nil && valid && (strings.Contains(err.Error(), "the JSON is") || strings.Contains(err.Error(), "not a JSON")) {
			t.Fatalf("%q: got %v, and encoding/json says valid is %v", object, err, valid)
		}
		var want string
		if err == nil && json.Unmarshal(members["a"], &want) == nil && row[0].Str() != want {
			t.Fatalf("%q: got %q, want %q", object, row[0], want)
		}
		if err == nil {
			if r := read(bytes.NewReader(bytes.Join([][]byte{[]byte("["), object, []byte(","), object, []byte("]")}, nil)), schema, codec.Dialect{}, 0); len(r.rows) != 2 {
				t.Fatalf("%q twice in an array: got %q, %v", object, r.records, r.err)
			}
		}
	})
}

func FuzzCSV(f *testing.F) {
	f.Add("a,b\n\"c\nd\",\"e\"\"f\"\n", uint8(3))
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		oracle := csv.NewReader(strings.NewReader(body))
		oracle.FieldsPerRecord = 2
		want, err := oracle.ReadAll()
		// The two differ by design over padding, lone CRs and marks.
		if err != nil || !utf8.ValidString(body) || strings.ContainsAny(body, " \t\r\x00\uFEFF") {
			return
		}
		r := read(strings.NewReader("One,Two\n"+body), fields("One string?", "Two string?"), codec.Dialect{}, int(size))
		for _, cells := range want {
			if cells[0]+cells[1] == "" || strings.EqualFold(cells[0]+","+cells[1], "One,Two") {
				continue
			}
			if len(r.rows) == 0 || r.rows[0][0].Str() != cells[0] || r.rows[0][1].Str() != cells[1] {
				t.Fatalf("%q: got %q, %v; want %q", body, r.records, r.err, want)
			}
			r.rows = r.rows[1:]
		}
		if len(r.rows) > 0 {
			t.Fatalf("%q: got %q, want %q", body, r.records, want)
		}
	})
}

func FuzzChunks(f *testing.F) {
	for _, opening := range openings {
		f.Add(opening+strings.Join(pieces, ""), uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) { sameWhereverCut(t, text, int(size)) })
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-03-04T10:00:00.5+01:00", "Wed, 04 Mar 2026 10:00:00 GMT", "3/4/26 1:00 PM", "2024-02-29", "20260304"} {
		f.Add(seed, int64(1772618400e9))
	}
	field := &event.Field{Type: event.Type{Kind: event.KindTime}}
	layouts := []string{time.RFC3339Nano, time.DateTime, time.RFC1123Z, "January 2, 2006 3:04:05 PM", "20060102T150405Z0700"}
	f.Fuzz(func(t *testing.T, text string, nanos int64) {
		got, err := codec.ParseValue(field, text, nil)
		for _, layout := range layouts {
			if want, wantErr := time.Parse(layout, text); err == nil && wantErr == nil && !got.Time().UTC().Equal(want) {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
			written := event.Time(nanos).UTC().Format(layout)
			want, _ := time.Parse(layout, written)
			if got, err := codec.ParseValue(field, written, nil); event.Time(nanos).InRange() && (err != nil || !got.Time().UTC().Equal(want)) {
				t.Fatalf("%q: got %v, %v", written, got, err)
			}
		}
	})
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"2,178.00", "(1 234,5 €)", "1e3", "1'234.50-", "USD 1.234.567"} {
		f.Add(seed)
	}
	field := &event.Field{Type: event.Type{Kind: event.KindDecimal}}
	digits := func(s string) string {
		return strings.Trim(strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, s), "0")
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := codec.ParseValue(field, text, nil)
		if err != nil || got.IsNull() {
			return
		}
		if !strings.ContainsAny(text, "eE") && digits(text) != digits(got.String()) {
			t.Fatalf("%q lost or gained digits: %v", text, got)
		}
		exact, _ := new(big.Rat).SetString(got.String())
		if want, ok := new(big.Rat).SetString(text); ok && want.Cmp(exact) != 0 {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
	})
}
