package codec_test

import (
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

func TestEncoder(t *testing.T) {
	schema := append(fields("S string", "N decimal", "At time", "For duration", "OK bool?"),
		event.Field{Name: "O", Type: event.ObjectOf(fields("X int", "Y float")), Optional: true},
		event.Field{Name: "L", Type: event.ListOf(event.Type{Kind: event.KindString})})
	e, d, row := codec.NewEncoder(schema), codec.NewDecoder(schema, nil), make([]event.Value, len(schema))
	if got := string(e.AppendCSVHeader(nil)); got != "S,N,At,For,OK,O.X,O.Y,L\n" {
		t.Errorf("header: %q", got)
	}
	for object, line := range map[string]string{
		`{"S":"=1+\"é\n","N":-1234567890123456789.000000000000000001,"At":"2026-03-04T10:00:00.5Z","For":"-1h","OK":true,"O":{"X":-1,"Y":0.5},"L":["a"]}`: "" +
			"\"'=1+\"\"é\n\",-1234567890123456789.000000000000000001,2026-03-04T10:00:00.5Z,-1h,true,-1,0.5,\"[\"\"a\"\"]\"\n",
		`{"S":"-1","N":0,"At":"1970-01-01T00:00:00Z","For":"0s","OK":null,"O":null,"L":[]}`: "'-1,0,1970-01-01T00:00:00Z,0s,,,,[]\n",
	} {
		if err := d.JSON([]byte(object), row); err != nil {
			t.Fatal(err)
		}
		want := `{"eventType":"a:B","time":"` + row[2].String() + `","data":` + object + "}\n"
		if got := string(e.AppendEvent(nil, "a:B", row[2].Time(), row)); got != want {
			t.Errorf("got %swant %s", got, want)
		}
		if got := string(e.AppendCSV(nil, row)); got != line {
			t.Errorf("got %q, want %q", got, line)
		}
	}
}
