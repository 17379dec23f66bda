package codec_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// fields builds a schema from specs such as "Value decimal" and "Note string?".
func fields(specs ...string) (schema event.Schema) {
	for _, spec := range specs {
		name, kind, _ := strings.Cut(spec, " ")
		kind, optional := strings.CutSuffix(kind, "?")
		schema = append(schema, event.Field{Name: name, Type: event.Type{Kind: event.KindNamed(kind)}, Optional: optional})
	}
	return schema
}

var payment = fields("ID string", "Value decimal", "Note string?")

type result struct {
	records        []string // "LINE [values]" or "LINE !problems".
	raws           []string
	rows           [][]event.Value
	blank, skipped int
	err            error
}

func read(in io.Reader, schema event.Schema, dialect codec.Dialect, chunkBytes int) (r result) {
	source, err := codec.Open(in, schema, nil, dialect)
	if err != nil {
		return result{err: err}
	}
	if r.skipped = source.Skipped(); chunkBytes > 0 {
		source.SetChunkBytes(chunkBytes)
	}
	for reader := source.NewReader(); ; {
		var c codec.Chunk
		if err := source.Next(&c); errors.Is(err, io.EOF) {
			return r
		} else if r.err = err; err != nil {
			return r
		}
		for record := range reader.Records(&c) {
			if r.raws = append(r.raws, string(record.Raw)); record.Err != nil {
				r.records = append(r.records, fmt.Sprint(record.Line, " !", record.Err))
				continue
			}
			r.rows = append(r.rows, slices.Clone(record.Row))
			r.records = append(r.records, fmt.Sprint(record.Line, " ", event.ListValue(record.Row)))
		}
		r.blank += c.Blank
	}
}

// expect takes good records in full, and bad ones as "LINE !part of the message".
func (r result) expect(t *testing.T, want ...string) {
	t.Helper()
	if r.err != nil || !slices.EqualFunc(r.records, want, func(got, want string) bool {
		line, part, bad := strings.Cut(want, "!")
		return got == want || bad && strings.HasPrefix(got, line+"!") && strings.Contains(got, part)
	}) {
		t.Errorf("got %.300q, %v\nwant %q", r.records, r.err, want)
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func utf16(text string, mark unicode.BOMPolicy) string {
	s, _ := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text)
	return s
}

const (
	objectA, objectB = `{"ID":"a","Value":1.5}`, `{"ID":"b","Value":2}`
	rowA, rowB       = " [a, 1.5, null]", " [b, 2, null]"
	cleanCSV         = "ID,Value\na,1.5\nb,2\n"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, c := range map[string]struct {
		text           string
		dialect        codec.Dialect
		lineA, lineB   string
		skipped, blank int
	}{
		"JSON Lines":       {text: objectA + "\n" + objectB, lineA: "1", lineB: "2"},
		"blank JSON lines": {text: "\r\n" + objectA + "\r\n \r\n" + objectB + "\r\n", lineA: "2", lineB: "4", blank: 2},
		"array":            {text: "[" + objectA + "," + objectB + "]", lineA: "1", lineB: "1"},
		"concatenated":     {text: objectA + objectB + "\n", lineA: "1", lineB: "1"},
		"pretty":           {text: "{\n \"ID\": \"a\",\n \"Value\": 1.5\n}\n{\"id\": \"b\",\n \"value\": \"2\"}", lineA: "1", lineB: "5"},
		"joined files":     {text: "\uFEFF" + objectA + "\n\uFEFF" + objectB, lineA: "1", lineB: "2"},
		"CSV":              {text: cleanCSV, lineA: "2", lineB: "3"},
		"lone CR":          {text: "ID,Value\ra,1.5\rb,2", lineA: "2", lineB: "3"},
		"gzip":             {text: gzipped(cleanCSV), lineA: "2", lineB: "3"},
		"UTF-16":           {text: utf16(cleanCSV, unicode.UseBOM), lineA: "2", lineB: "3"},
		"mark overrides":   {text: "\uFEFF" + cleanCSV, dialect: codec.Dialect{Encoding: "utf-16"}, lineA: "2", lineB: "3"},
		"semicolons":       {text: "value;id\r\n1,5;a\r\n2;b\r\n", lineA: "2", lineB: "3"},
		"sep line":         {text: "sep=^\nID^Value\na^1.5\nb^2", lineA: "3", lineB: "4"},
		"padded bars":      {text: " I_D | Value |\n a | 1.5 |\n \"b\" | 2", lineA: "2", lineB: "3"},
		"tabs":             {text: "x\tID\tValue\n\ta\t1.5\n\tb\t2", lineA: "2", lineB: "3"},
		"aligned":          {text: " id   value\n a    1.5 \n b\t2\n", lineA: "2", lineB: "3"},
		"titles":           {text: "[ID] and \"Value\n,,\n\"Report\nID,Value\na,1.5\n,,\n\nID,Value\nb,2", lineA: "5", lineB: "9", skipped: 2, blank: 3},
		"wrapped header":   {text: "\"I\nD\",Value\na,1.5\nb,2", lineA: "3", lineB: "4"},
		"exact wins":       {text: "id,ID,Value\nx,a,1.5\nx,b,2", lineA: "2", lineB: "3"},
		"no header":        {text: "a;1,5\nb;2", dialect: codec.Dialect{NoHeader: true}, lineA: "1", lineB: "2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := read(iotest.OneByteReader(strings.NewReader(c.text)), payment, c.dialect, 0)
			r.expect(t, c.lineA+rowA, c.lineB+rowB)
			if r.skipped != c.skipped || r.blank != c.blank {
				t.Errorf("skipped %d and blank %d, want %d and %d", r.skipped, r.blank, c.skipped, c.blank)
			}
		})
	}
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	long := strings.Repeat("x", 3*codec.MaxRecordBytes)
	for bad, message := range map[string]string{
		`{"ID":"x","Value":1`:                        "cut short",
		`{"ID":"x,"Value":1}`:                        "broken at byte",
		`{"ID":"x","Value":1,"More":[1,{"a":2}}`:     "well-formed",
		`{"ID":"x" "Value":1}`:                       "a comma",
		`{"ID":"x","Value":NaN}`:                     "a number",
		`{"ID":"x","Value":1} junk`:                  "nothing after",
		`{"ID":"x","ID":"y","Value":1}`:              "given twice",
		`{"ID":"\ud800","Value":1}`:                  "surrogate",
		"{\"ID\":\"\xe9\",\"Value\":1}":              "--encoding",
		`7`:                                          "not a JSON object",
		`{"ID":"` + long + `"}`:                      "1 MiB",
		`{"a":` + nested(codec.MaxDepth) + `}`:       "64 levels",
		`{"eventType":"P","data":` + objectA + `}`:   "envelope",
		`{"rows":[` + objectA + `,` + objectB + `]}`: `array named "rows"`,
	} {
		t.Run(message, func(t *testing.T) {
			file := func(parts ...string) result {
				return read(strings.NewReader(strings.Join(parts, "")), payment, codec.Dialect{}, 0)
			}
			file(objectA, "\n", bad, "\n", objectB).expect(t, "1"+rowA, "2 !"+message, "3"+rowB)
			file(bad, "\n", objectB).expect(t, "1 !"+message, "2"+rowB)
			file("[\n  ", objectA, ",\n  ", bad, ",\n  ", objectB, "\n]").expect(t, "2"+rowA, "3 !"+message, "4"+rowB)
			file("[", objectA, ",", bad, ",", objectB, "]").expect(t, "1"+rowA, "1 !"+message, "1"+rowB)
		})
	}
	for bad, message := range map[string]string{
		`"x,1,`:        "not closed",
		`x,1,"a`:       "not closed",
		`"x" y,1,`:     "closes before",
		`x,1,234.5,no`: "4 cells where the header has 3",
		`x,1`:          "2 cells where the header has 3",
		`,3.5,Total`:   "ID: a value is required",
		"\xe9,1,":      "--encoding",
		long:           "1 MiB",
		`x,1,"` + long: "1 MiB",
	} {
		text := "ID,Value,Note\na,1.5,\n" + bad + "\nb,2,\n\"c\",3,\"\"\n"
		read(strings.NewReader(text), payment, codec.Dialect{}, 0).expect(t, "2"+rowA, "3 !"+message, "4"+rowB, "5 [c, 3, null]")
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRecords(t *testing.T) {
	numbered := fields("Value decimal", "ID string")
	numbered[0].ColumnNumber, numbered[1].ColumnNumber = 3, 1
	renamed := fields("Value decimal")
	renamed[0].Column = "Gross Amt"
	tags := event.Field{Name: "Tags", Type: event.ListOf(event.Type{Kind: event.KindInt}), Optional: true}
	spread := event.Schema{{Name: "A", Type: event.ObjectOf(fields("B int", "C string?")), Optional: true}, tags}
	for _, c := range []struct {
		text    string
		schema  event.Schema
		dialect codec.Dialect
		want    []string
	}{
		{text: ""},
		{text: "ID,Value\n"},
		{text: "[]"},
		{text: "[" + objectA + ",\n", want: []string{"1" + rowA, "2 !closing ]"}},
		{text: "{\"ID\":\n" + objectA + "\n" + objectB, want: []string{"1 !cut short", "2" + rowA, "3" + rowB}},
		{text: `{"ID":"x","Value":1},"Note":"y"}`, want: []string{"1 !nothing after"}},
		{text: "{\"ID\":1,\nnoise\n" + objectA, want: []string{"1 !cut short", "2 !not a JSON", "3" + rowA}},
		{text: "[{\n\"ID\":\"x\n\"L\":[\n {\"a\":1},\n {\"a\":2}]\n}, {\n\"ID\":\"b\",\"Value\":2}]", want: []string{"1 !closing quote", "6" + rowB}},
		{text: `{"ID":"a","Value":1.5,"x":` + nested(codec.MaxDepth-1) + `}`, want: []string{"1" + rowA}},
		{text: `{"rows":[` + strings.Repeat(objectA+",", 60000) + objectB + `]}`, want: []string{"1 !array named"}},
		{
			text: "ID,Value,Note\na,1,\"x\r\n\"\"y\"\"\"\nb,2,12\" pizza\nc,3, \"d, e\"\n",
			want: []string{"2 [a, 1, x\r\n\"y\"]", `4 [b, 2, 12" pizza]`, "5 [c, 3, d, e]"},
		},
		{text: "ID,Value,Note\na,1,\"x\nb,2,12\"\nc,3,\n", want: []string{"2 !2 lines that look like rows", "4 [c, 3, null]"}},
		{text: "ID,Value,Note\na,1,\"x\nbad\nb,2,12\"\n", schema: fields("ID string"), want: []string{"2 !3 lines that look like rows"}},
		{text: "At\n46085.4166666667\n1772618400", schema: fields("At time"), want: []string{"2 !format its cell as a date", "3 !format: unix"}},
		{text: "ID,Value\nNULL,N/A\n", schema: fields("ID string", "Value int?"), want: []string{"2 [NULL, null]"}},
		{text: "ID\tValue\na\t1.234\nb\t12,5", want: []string{"2 !--decimal", "3 [b, 12.5, null]"}},
		{text: "ID|Value\na|1.234\nb|1.234.567\n", want: []string{"2 !--decimal", "3 [b, 1234567, null]"}},
		{text: "ID,Value\na,1.234\nb,\"2.178,00\"\n", want: []string{"2 !--decimal", "3 [b, 2178, null]"}},
		{text: "ID|Value|Note\na|1.234|12,5\nb|2,178.00|\n", want: []string{"2 [a, 1.234, 12,5]", "3 [b, 2178, null]"}},
		{text: "ID;Value\na;1.234\nb;1.23\n", want: []string{"2 !--decimal", "3 [b, 1.23, null]"}},
		{
			text: "ID;Value\na;1.234\nb;1,234\nc;1.5", dialect: codec.Dialect{Decimal: ","},
			want: []string{"2 [a, 1234, null]", "3 [b, 1.234, null]", "4 !decimal mark that was set"},
		},
		{
			text: `{"ID":"a","Value":1.234} {"ID":"b","Value":"1.234"}`, dialect: codec.Dialect{Decimal: ","},
			want: []string{"1 [a, 1.234, null]", "1 !thousands or decimals"},
		},
		{text: "ID,Value\na,\"1,234\"", dialect: codec.Dialect{Decimal: "."}, want: []string{"2 [a, 1234, null]"}},
		{text: "ID,Value\n\xe9,\x801", dialect: codec.Dialect{Encoding: "latin1"}, want: []string{"2 [é, 1, null]"}},
		{text: "ID,Value\n\x81 ,1", dialect: codec.Dialect{Encoding: "shift_jis"}, want: []string{"2 !its encoding cannot read"}},
		{text: "Title,,\nx,y,z\na,b,1", schema: numbered, want: []string{"3 [1, a]"}},
		{text: "a,b,1,c\nd,e,2,f", schema: numbered, dialect: codec.Dialect{NoHeader: true}, want: []string{"1 [1, a]", "2 [2, d]"}},
		{text: "Value,GROSS_AMT\n1,2", schema: renamed, want: []string{"2 [2]"}},
		{text: `{"Value":1,"gross amt":2} {"Value":3}`, schema: renamed, want: []string{"1 [2]", "1 [3]"}},
		{
			text: "a.b,A.C,Tags\n1,x,\"[1, 2]\"\n,,[]\n,y,7", schema: spread,
			want: []string{"2 [[1, x], [1, 2]]", "3 [null, []]", "4 !A.B: a value is required"},
		},
		{text: "A\n\"{\"\"B\"\":1}\"", schema: spread, want: []string{"2 [[1, null], null]"}},
	} {
		if c.schema == nil {
			c.schema = payment
		}
		read(strings.NewReader(c.text), c.schema, c.dialect, 0).expect(t, c.want...)
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"Report\nID,Valeu\na,1":            `line 2, which lacks Value (is "Valeu" meant?)`,
		"a,1\nb,2":                         "header: false",
		"ID,value,VALUE\n":                 "columns 2 and 3 both fit the field Value",
		"PK\x03\x04\x14":                   "damaged or cut short",
		"\xd0\xcf\x11\xe0\xa1\xb1":         "(.xls), or an encrypted one",
		"<html><table><tr><td>ID":          "HTML or XML",
		utf16(cleanCSV, unicode.IgnoreBOM): "UTF-16 without",
		gzipped(cleanCSV)[:12]:             "cut short",
	} {
		if r := read(strings.NewReader(text), payment, codec.Dialect{}, 0); r.err == nil || !strings.Contains(r.err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, r.err, want)
		}
	}
	for _, d := range []codec.Dialect{{Encoding: "ebcdic"}, {Delimiter: ";;"}, {Delimiter: `"`}, {Decimal: ";"}} {
		if d.Check() == nil {
			t.Errorf("%+v passed its check", d)
		}
	}
}

func TestAFailedReadComesAfterWholeRecords(t *testing.T) {
	in := io.MultiReader(strings.NewReader("ID,Value\na,1.5\nb,2"), iotest.ErrReader(io.ErrUnexpectedEOF))
	r := read(in, payment, codec.Dialect{}, 0)
	if !slices.Equal(r.records, []string{"2" + rowA}) || r.err == nil || !strings.Contains(r.err.Error(), "at line 3, the file is cut short") {
		t.Errorf("got %q, %v", r.records, r.err)
	}
}

func sameWhereverCut(t interface{ Fatalf(string, ...any) }, text string, size int) {
	whole := read(strings.NewReader(text), payment, codec.Dialect{}, 2*len(text)+1)
	cut := read(strings.NewReader(text), payment, codec.Dialect{}, size)
	if !slices.Equal(whole.records, cut.records) || !slices.Equal(whole.raws, cut.raws) || whole.blank != cut.blank {
		t.Fatalf("%.300q\nwhole: %.200q, %d blank\ncut at %d: %.200q, %d blank", text, whole.records, whole.blank, size, cut.records, cut.blank)
	}
}

var pieces = []string{
	objectA, objectB, "\n", "\n", "\r\n", "\r", " ", ",", `"`, `""`, `\`, "{", "}", "[", "]", `{"a":`, "a,1,", `"x`, "\uFEFF", "\xff", "\t", "§",
}

var openings = []string{objectA, "[", "ID,Value,Note\n", "ID Value\n", "sep=§\nID§Value\n"}

func TestChunkBoundariesChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(openings).Draw(t, "opening") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 60).Draw(t, "pieces"), "")
		for size := 1; size < 40; size += 3 {
			sameWhereverCut(t, text, size)
		}
	})
}

func TestTheSizeLimitIsExact(t *testing.T) {
	for _, around := range [][3]string{
		{"", `{"Value":1,"ID":"`, "\"}"}, {"[", `{"Value":1,"ID":"`, "\"}"}, {"Value,ID\n", "1,", ""}, {"Value,ID\n", `1,"`, `"`},
	} {
		for over := range 2 {
			record := around[1] + strings.Repeat("x", codec.MaxRecordBytes+over-len(around[1])-len(around[2])) + around[2]
			text := around[0] + record + "\r\n" + record
			sameWhereverCut(t, text, codec.MaxRecordBytes+1)
			if r := read(strings.NewReader(text), payment, codec.Dialect{}, 0); len(r.rows) != 2-2*over {
				t.Errorf("%q, %d over: got %.50q", around, over, r.records)
			}
		}
	}
}

func TestADecimalCommaPastTheStart(t *testing.T) {
	filler := strings.Repeat("x|1|"+strings.Repeat("x", codec.MaxRecordBytes/2)+"\n", 2)
	for _, c := range []struct{ early, late, last, want string }{
		{"1.234", "12,5", "1", "line 5 has an amount with a decimal comma, and so the one like 1.234 on line 2"},
		{"(1.234)", "1.234.567", "1", "on line 2"},
		{"1", "12,5", "-1.234", "on line 6"},
		{"0.234", "12,5", "1234.567", ""},
		{"1.234", "12.5", "1.234", ""},
	} {
		text := "ID|Value|Spare\na|" + c.early + "|\n" + filler + "b|" + c.late + "|\nc|" + c.last + "|\n"
		r := read(strings.NewReader(text), payment, codec.Dialect{}, 0)
		bodyErr := codec.NewBodyReader(payment, nil).Read([]byte(text), codec.Dialect{}, func(*codec.Record, int) error { return nil })
		if fmt.Sprint(bodyErr) != fmt.Sprint(r.err) {
			t.Errorf("%v: a body gives %v, and a file %v", c, bodyErr, r.err)
		}
		if c.want == "" {
			r.expect(t, "2 [a, "+c.early+", null]", "3 [x, 1, null]", "4 [x, 1, null]", "5 [b, 12.5, null]", "6 [c, "+c.last+", null]")
		} else if r.err == nil || !strings.Contains(r.err.Error(), c.want) {
			t.Errorf("%v: got %v", c, r.err)
		}
	}
}
