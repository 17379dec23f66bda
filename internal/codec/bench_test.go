package codec_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

var benchSchema = fields("ID string", "CustomerID string", "Value decimal", "Time time", "Country string?")

var benchFiles = []struct{ name, header, line string }{
	{"JSON", "", `{"ID":"e%d","CustomerID":"C%06d","Value":%.2f,"Time":"%s","Country":"DE","Merchant":"M0042"}` + "\n"},
	{"CSV", "ID,CustomerID,Value,Time,Country,Merchant\n", "e%d,C%06d,%.2f,%s,DE,M0042\n"},
	{"QuotedCSV", "ID,CustomerID,Value,Time,Country,Merchant\n", `"e%d","C%06d",%.2f,"%s","DE","M0042"` + "\n"},
}

// endless repeats its lines for ever.
type endless struct {
	lines []byte
	at    int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.lines[e.at:])
	if e.at += n; e.at == len(e.lines) {
		e.at = bytes.IndexByte(e.lines, '\n') + 1
	}
	return n, nil
}

func openPayments(tb testing.TB, header, line string) *codec.Source {
	random, lines := rand.New(rand.NewPCG(1, 2)), []byte(header)
	for i := range 50_000 {
		at := time.UnixMilli(1767225600000 + int64(i)*1555).UTC().Format("2006-01-02T15:04:05.000Z")
		lines = fmt.Appendf(lines, line, 1e6+i, random.IntN(1e5), random.ExpFloat64()*80, at)
	}
	source, err := codec.Open(&endless{lines: lines}, benchSchema, nil, codec.Dialect{})
	if err != nil {
		tb.Fatal(err)
	}
	return source
}

func readChunk(tb testing.TB, source *codec.Source, reader *codec.Reader, c *codec.Chunk) (records int) {
	if err := source.Next(c); err != nil {
		tb.Fatal(err)
	}
	for record := range reader.Records(c) {
		if records++; record.Err != nil {
			tb.Fatal(record.Err)
		}
	}
	return records
}

func TestFlatRecordsAllocateNothing(t *testing.T) {
	for _, file := range benchFiles {
		source := openPayments(t, file.header, file.line)
		reader, c := source.NewReader(), new(codec.Chunk)
		if n := testing.AllocsPerRun(5, func() { readChunk(t, source, reader, c) }); n > 10 {
			t.Errorf("%s: %v allocations for a chunk of %d records", file.name, n, c.Len())
		}
	}
}

// BenchmarkRead times one record through Next and Records.
func BenchmarkRead(b *testing.B) {
	for _, file := range benchFiles {
		b.Run(file.name, func(b *testing.B) {
			source := openPayments(b, file.header, file.line)
			reader, c := source.NewReader(), new(codec.Chunk)
			b.ResetTimer()
			for n := 0; n < b.N; {
				n += readChunk(b, source, reader, c)
			}
		})
	}
}

// BenchmarkNext times one record's share of the step that cannot run in parallel.
func BenchmarkNext(b *testing.B) {
	for _, file := range benchFiles {
		b.Run(file.name, func(b *testing.B) {
			source, c := openPayments(b, file.header, file.line), new(codec.Chunk)
			b.ResetTimer()
			for n := 0; n < b.N; n += c.Len() {
				if err := source.Next(c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkAppendEvent times the summary of a daily window.
func BenchmarkAppendEvent(b *testing.B) {
	e := codec.NewEncoder(fields("CustomerID string", "Count int", "Sum decimal", "Max decimal", "WindowStart time", "WindowEnd time"))
	sum, _ := event.ParseDecimal("1234.56")
	start := event.Time(1767225600e9)
	row := []event.Value{
		event.StringValue("C004217"), event.IntValue(2), event.DecimalValue(sum), event.DecimalValue(sum),
		event.TimeValue(start), event.TimeValue(start.Add(event.Day)),
	}
	var line []byte
	for b.Loop() {
		line = e.AppendEvent(line[:0], "Daily", start.Add(event.Day-1), row)
	}
}
