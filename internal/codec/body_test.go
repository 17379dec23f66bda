package codec_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// FuzzABodyIsReadAsAFileIs uses one reader throughout, so that it also shows what one body leaves behind for the next.
func FuzzABodyIsReadAsAFileIs(f *testing.F) {
	schema := event.Schema{{Name: "A", Type: event.Type{Kind: event.KindString}}, {Name: "B", Type: event.Type{Kind: event.KindDecimal}}}
	for _, seed := range [][2]string{
		{"", `{"A":"a","B":1}` + "\r\n{broken\n"}, {"[", "{\n \"A\": 1,\n \"B\": \"x\"\n},"}, {"Title\nA;B\n", "\"a\nb\";1,5\r\nc\n\n"},
		{"\uFEFFb,a\n", "1,ä\n"}, {"\xff\xfeA\x00,\x00B\x00\n\x00", "a\x00,\x001\x00\n\x00"},
	} {
		f.Add(seed[0], seed[1], uint16(1))
		f.Add(seed[0], seed[1], uint16(25000)) // Over the end of a chunk.
	}
	describe := func(r *codec.Record) string {
		if r.Err != nil {
			return fmt.Sprintf("%d %q %v", r.Line, r.Raw, r.Err)
		}
		return fmt.Sprintf("%d %q %v", r.Line, r.Raw, r.Row)
	}
	reader := codec.NewBodyReader(schema, nil)
	f.Fuzz(func(t *testing.T, start, record string, times uint16) {
		body := []byte(start + strings.Repeat(record, min(int(times), (1<<19)/(len(record)+1))))
		if bytes.HasPrefix(body, []byte("\x1f\x8b")) {
			t.Skip("a body is unpacked before it is read")
		}
		var got, want []string
		err := reader.Read(body, codec.Dialect{}, func(r *codec.Record, _ int) error { got = append(got, describe(r)); return nil })
		source, wantErr := codec.Open(bytes.NewReader(body), schema, nil, codec.Dialect{})
		for chunk := new(codec.Chunk); wantErr == nil && source.Next(chunk) == nil; {
			for r := range source.NewReader().Records(chunk) {
				want = append(want, describe(r))
			}
		}
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
			t.Fatalf("got %d records and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
	})
}
