package codec_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

var restatedSchema = event.Schema{
	{Name: "Who", Type: event.Type{Kind: event.KindString}, Column: "Customer"},
	{Name: "Value", Type: event.Type{Kind: event.KindDecimal}, Optional: true},
	{Name: "Day", Type: event.Type{Kind: event.KindTime}, Optional: true, Format: "%d/%m/%Y"},
	{Name: "Parts", Type: event.ListOf(event.Type{Kind: event.KindDecimal}), Optional: true},
	{Name: "At", Type: event.ObjectOf(event.Schema{{Name: "Lat", Type: event.Type{Kind: event.KindFloat}}}), Optional: true},
}

// restate holds every record to the restater's contract, and returns what was written for each, after a ! if it is refused.
func restate(t *testing.T, text string, dialect codec.Dialect) (written []string) {
	source, err := codec.Open(strings.NewReader(text), restatedSchema, nil, dialect)
	if err != nil {
		return nil
	}
	reader, decoder, row := source.NewReader(), codec.NewDecoder(restatedSchema, nil), make([]event.Value, len(restatedSchema))
	restater := source.NewRestater(reader)
	for chunk := new(codec.Chunk); ; {
		if err := source.Next(chunk); err != nil {
			if !errors.Is(err, io.EOF) {
				t.Log(err)
			}
			return written
		}
		for record := range reader.Records(chunk) {
			object, cause := restater.Append(nil, record)
			err := decoder.JSON(object, row)
			if (cause == nil) != (record.Err == nil) || (err == nil) != (cause == nil) || err == nil && !slices.EqualFunc(row, record.Row, event.Value.Equal) {
				t.Errorf("%q (%v) became %s (%v), which reads as %v (%v)", record.Raw, record.Err, object, cause, row, err)
			}
			if cause != nil {
				object = append([]byte("!"), object...)
			}
			written = append(written, string(object))
		}
	}
}

var restatements = []struct {
	name, decimal, text string
	want                []string
}{
	{"a decimal comma", ",", "customer;VALUE;Day\nc01;1.234;03/04/2026\nc02;1,234;\nc3;NULL;n/a\n", []string{
		`{"Customer":"c01","Value":1234,"Day":"03/04/2026"}`, `{"Customer":"c02","Value":1.234}`, `{"Customer":"c3","Value":null,"Day":null}`,
	}},
	{"undeclared columns", "", "Customer,Note,,Note,Who\nc01,a,b,c,d\n", []string{
		`{"Customer":"c01","Note":"a","column 3":"b","column 4 Note":"c","column 5 Who":"d"}`,
	}},
	{"lists and objects", ",", "Customer;Parts;At.Lat\nc01;[\"1,234\", 2.5];51,5\nc02;;\n", []string{
		`{"Customer":"c01","Parts":[1.234, 2.5],"At":{"Lat":51.5}}`, `{"Customer":"c02"}`,
	}},
	{"an amount that JSON would read", "", "Customer;Value\nc01;1.234\n", []string{`!{"Customer":"c01","Value":{"unreadable":"1.234"}}`}},
	{"the good cells of a bad row", ",", "Customer;Value;Day\nc01;1,234;soon\n", []string{`!{"Customer":"c01","Value":1.234,"Day":"soon"}`}},
	{"rows without cells", "", "Customer,Value\nc01,1,2\n\xff,1\n", []string{`!"c01,1,2"`, "!\"\uFFFD,1\""}},
	{"JSON", ",", `{"who": "c01", "value": "1,234", "x": ["1,2"], "at": {"lat": "2,5"}} {"who":` + "\n", []string{
		`{"who": "c01", "value": 1.234, "x": ["1,2"], "at": {"lat": 2.5}}`, `!"{\"who\":"`,
	}},
}

func TestRestatedRecordsNeedNoDialect(t *testing.T) {
	for _, c := range restatements {
		if got := restate(t, c.text, codec.Dialect{Decimal: c.decimal}); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func FuzzRestater(f *testing.F) {
	for _, c := range restatements {
		f.Add(c.text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, mark uint8) {
		restate(t, text, codec.Dialect{Decimal: []string{"", ".", ","}[mark%3], NoHeader: mark > 200})
	})
}
