package intake_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

const definitions = `
kind: event
name: Payment
type: PAY
subtype: CARD
id: ID
time: At
reference: Account
zone: Europe/Berlin
fields: {ID: string, Account: string, Amount: decimal, At: "time?"}
---
kind: event
name: Ping
---
kind: strategy
name: Large
from: Payment
steps: []
emit:
  fields: {Amount: Amount}
`

func newDecoder(t testing.TB, text string) *intake.Decoder {
	p, mistakes := project.Parse("test.yaml", []byte(text))
	e, more := engine.Compile(p, nil)
	if mistakes = append(mistakes, more...); len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return intake.New(e.Events(), p)
}

var from = intake.Sender{Source: "s", Channel: "c"}

// describe gives the name, source, channel, id, reference, time, context, data and problems.
func describe(s node.Submission) string {
	e := s.Event
	if e.Definition == nil {
		e.Definition = &event.Definition{Name: "?", IDSlot: event.NoSlot, ReferenceSlot: event.NoSlot}
	}
	when := "-"
	if e.Time != node.NoTime {
		when = e.Time.String()
	}
	h := e.Sender()
	return fmt.Sprintf("%s %s %s %q %q %s %v %v %s",
		e.Definition.Name, h.Source, h.Channel, e.ExternalID(), e.ReferenceValue(), when, h.Context, e.Data, strings.Join(s.Problems, "; "))
}

const data = `"data":{"ID":"1","Account":"a","Amount":5,"At":"2026-01-01 10:00"}`

// envelopes are each with the start of their description, and a part of their problems.
var envelopes = [][3]string{
	{`{"eventType":"PAY","eventSubtype":"CARD",` + data + `}`, `Payment s c "1" "a" 2026-01-01T09:00:00Z map[] [1 a 5 `},
	{`{` + data + `,"EVENT":"Payment","External_ID":12345678901234567890.0,"reference value":"r","time":"2026-01-02 10:00","source":"x","channel":"y"}`,
		`Payment x y "12345678901234567890.0" "r" 2026-01-02T09:00:00Z`},
	{`{"eventType":"Payment","eventId":"7","status":"accepted","source":null,"context":{"A":1,"B":"\u00e4","C":null},` + data + `}`,
		`Payment s c "1" "a" 2026-01-01T09:00:00Z map[A:1 B:ä]`},
	{`{"eventType":"Ping"}`, `Ping s c "" "" - map[] []`},
	{`{"specversion":"1.0","type":"Ping","id":"i","source":"/x","subject":"r","datacontenttype":"application/json","trace":"t"}`,
		`Ping /x c "i" "r" - map[trace:t]`},

	{`{"eventType":"PYA","externalId":"e","referenceValue":"r","source":"x"}`, `? x c "e" "r"`, `there is no event type "PYA"`},
	{`{"eventType":"PAY","eventSubtype":"CRAD"}`, `?`, "did you mean CARD?"},
	{`{"eventType":"PAY"}`, `?`, "needs an eventSubtype: use one of CARD"},
	{`{"eventType":"Ping","eventSubtype":"X"}`, `?`, "has no subtypes"},
	{`{"event":"Paymen"}`, `?`, "did you mean Payment?"},
	{`{"event":"Ping","eventType":"PAY"}`, `?`, "but not its type Ping"},
	{`{"event":"Large","data":{"Amount":1}}`, `Large`, "declare it"},
	{`{"ID":"1","Amount":5}`, `?`, "put the payload's fields under data"},
	{`{"event":"Payment","extrnalId":"e",` + data + `}`, `Payment s c "1" "a" 2026-01-01T09:00:00Z map[] []`, `"extrnalId": did you mean externalId?`},
	{`{"event":"Ping","id":"e"}`, `Ping`, "did you mean externalId?"},
	{`{"event":"Ping","externalId":"a","ExternalID":"b"}`, `Ping`, "externalId twice"},
	{`{"event":"Ping","source":["x"]}`, `Ping s`, "list or object"},
	{`{"event":"Ping","context":{"A":{}}}`, `Ping`, `"context.A" is a list or object`},
	{`{"event":"Ping","context":{"A":1,"A":2}}`, `Ping`, "twice"},
	{`{"event":"Ping","context":"A"}`, `Ping`, "context is not an object"},
	{`{"event":"Ping","data":[{}]}`, `Ping`, "data is not an object"},
	{`{"event":"Ping","time":"03/04/2026"}`, `Ping`, "the envelope's time"},
	{`{"event":"Payment"}`, `Payment`, "ID: a value is required"},
	{`{"event":"Payment","data":{"ID":1,"Account":"a","Amount":"x"}}`, `Payment s c "1" "a"`, "Amount: "},
	{`{"event":"Payment","externalId":"e","data":{"ID":}`, `Payment s c "e"`, "the JSON is broken"},
	{"{\"event\":\"Ping\",\"externalId\":\"e\",\"source\":\"\xff\"}", `Ping s c "e"`, "UTF-8"},
	{`{"events":[{"event":"Ping"}]}`, `?`, "give the array alone"},
	{`{"event":"Ping","source":"` + strings.Repeat("x", 257) + `"}`, `Ping s`, "source is longer than the limit of 256 bytes"},
	{`{"event":"Payment","data":{"ID":"` + strings.Repeat("x", 1025) + `","Account":"a","Amount":1}}`, `Payment s c "" "a"`, "ID is longer than the limit"},
	{`{"specversion":"1.0","type":"Ping","source":"/x"}`, `Ping`, "needs an id"},
	{`{"specversion":"0.3","type":"Ping","id":"i","source":"/x"}`, `Ping`, "version 1.0"},
	{`nonsense`, `? s c`, "not a JSON object"},
}

func TestEachEnvelopeCostsOnlyItself(t *testing.T) {
	d := newDecoder(t, definitions)
	var body []byte
	const rounds = 150 // Over several chunks and slabs.
	for range rounds {
		for _, c := range envelopes {
			body = append(append(body, c[0]...), '\n')
		}
	}
	all, err := d.Envelopes(body, from)
	if err != nil || len(all) != rounds*len(envelopes) {
		t.Fatalf("got %d submissions, and %v", len(all), err)
	}
	for i, s := range all {
		c, got := envelopes[i%len(envelopes)], describe(s)
		if !strings.HasPrefix(got, c[1]) || !strings.Contains(got, c[2]) || (c[2] == "") != (s.Problems == nil) || string(s.Raw) != c[0] {
			t.Errorf("%.200s\n got %s\nwant %s … %s", c[0], got, c[1], c[2])
		}
		if t.Failed() && i >= len(envelopes) {
			return
		}
	}
}

func stored(s node.Submission) *node.Stored {
	old := &node.Stored{Event: s.Event, Status: event.Rejected, Messages: s.Problems, Raw: s.Raw, Form: s.Form}
	if old.ID, old.Arrival = 9, event.End; old.Definition == nil {
		old.Definition = &event.Definition{IDSlot: event.NoSlot, ReferenceSlot: event.NoSlot}
	}
	return old
}

func FuzzEnvelopes(f *testing.F) {
	for _, c := range envelopes {
		f.Add([]byte(c[0]))
	}
	d := newDecoder(f, definitions)
	f.Fuzz(func(t *testing.T, body []byte) {
		sent := bytes.Clone(body)
		all, _ := d.Envelopes(body, from)
		if !bytes.Equal(body, sent) {
			t.Fatal("the body was written")
		}
		for _, s := range all {
			good := len(s.Problems) == 0
			if good != (s.Event.Data != nil) || good && !json.Valid(s.Raw) || !utf8.ValidString(describe(s)+s.Event.Sender().Purpose) {
				t.Fatalf("%q gave %q", s.Raw, describe(s))
			}
			again, err := d.Again(stored(s), nil)
			if err != nil || good && describe(again) != describe(s) {
				t.Fatalf("%q gave %s, and again %s, %v", s.Raw, describe(s), describe(again), err)
			}
			if !good {
				continue
			}
			written := codec.NewEncoder(s.Event.Definition.Fields).AppendEnvelope([]byte("{"), &s.Event)
			if back, _ := d.Envelopes(append(written, '}'), from); s.Event.Time != node.NoTime && describe(back[0]) != describe(s) {
				t.Fatalf("%s was read back as %s", describe(s), describe(back[0]))
			}
		}
	})
}

func TestAgain(t *testing.T) {
	d := newDecoder(t, definitions)
	later := newDecoder(t, strings.Replace(definitions, "zone:", "csv: {decimal: \",\"}\nzone:", 1))
	const envelope = `{"event":"Payment","source":"x","externalId":"e","context":{"A":"b"},"data":{"ID":"old"}}`
	for _, c := range []struct {
		sent            string
		dialect         codec.Dialect
		corrected, want string
	}{
		{sent: "Title\nAmount;\"Acc ount\";ID\n1.234;a;1", want: `Payment s c "1" "a" - map[] [1 a 1234 null] `},
		{sent: "Amount Account ID\n1.234 a 1", dialect: codec.Dialect{Decimal: "."}, want: "[1 a 1.234 null] "},
		{sent: "Amount,Account,ID\n5,\xe4,1", dialect: codec.Dialect{Encoding: "latin1"}, want: "[1 ä 5 null] "},
		{sent: "1,a,5\n1,a,5\n1,a,5,2026", dialect: codec.Dialect{NoHeader: true}, want: "the row has 4 cells where most rows have 3"},
		{sent: "Amount,ID,Account\n5,1," + strings.Repeat("a", 1<<20), want: "longer than the limit of 1 MiB"},
		{sent: `{"ID":"1","Account":"a","Amount":}`, want: `Payment s c "1" "a" - map[] [] the JSON is broken`},
		{sent: "Amount;Account;ID\nx;a;1", corrected: "Amount;Account;ID\n5;b;2", want: "[2 b 5 null] "},
		{sent: "Amount;Account;ID\nx;a;1", corrected: `{"ID":2,"Account":"b","Amount":5}`, want: `Payment s c "2" "b"`},
		{sent: "Amount;Account;ID\nx;a;1", corrected: `{"event":"Payment",` + data + `}`, want: `Payment s c "1" "a" 2026`},
		{sent: envelope, corrected: `{"ID":2,"Account":"b","Amount":5}`, want: `Payment x c "e" "b" - map[A:b] [2 b 5 null] `},
		{sent: envelope, corrected: `{"event":"Ping"}`, want: `Ping x c "" "" - map[] [] `},
	} {
		all, err := d.Envelopes([]byte(c.sent), from)
		if c.sent != envelope {
			all, err = d.Payloads("Payment", []byte(c.sent), c.dialect, from)
		}
		if err != nil {
			t.Fatal(err)
		}
		s := all[len(all)-1]
		for _, corrected := range []string{c.corrected, ""} { // What it gives can be read again too.
			if s, err = later.Again(stored(s), []byte(corrected)); err != nil || s.Replaces != 9 || !strings.Contains(describe(s), c.want) {
				t.Errorf("%.60q, corrected to %q:\n got %.300s, %v\nwant %s", c.sent, corrected, describe(s), err, c.want)
			}
		}
	}
}

func TestAnAmountInDoubtStaysSoWhenItsRowIsReadAlone(t *testing.T) {
	d := newDecoder(t, definitions)
	all, err := d.Payloads("Payment", []byte("Amount|Account|ID\n1.234|a|1\n12,5|a|2"), codec.Dialect{}, from)
	if err != nil {
		t.Fatal(err)
	}
	s := all[0]
	for range 2 {
		if s, err = d.Again(stored(s), nil); err != nil || !strings.Contains(describe(s), "thousands or decimals") {
			t.Fatalf("got %s, %v", describe(s), err)
		}
	}
}

func TestAnEventThatWasMadeIsSentAgainFromItsData(t *testing.T) {
	all, _ := newDecoder(t, definitions).Envelopes([]byte(`{"event":"Payment","source":"Maker",`+data+`}`), from)
	made := stored(all[0])
	made.Raw, made.Form, made.Maker = nil, nil, node.Agent
	later := newDecoder(t, strings.Replace(definitions, "{ID:", "{Fee: {type: int, default: 2}, ID:", 1))
	for corrected, want := range map[string]string{
		"":                                  `Payment Maker c "1" "a" 2026-01-01T09:00:00Z map[] [2 1 a 5 2026-01-01T09:00:00Z] `,
		`{"ID":2,"Account":"b","Amount":6}`: `Payment Maker c "2" "b" 2026-01-01T09:00:00Z map[] [2 2 b 6 null] `,
	} {
		if s, err := later.Again(made, []byte(corrected)); err != nil || describe(s) != want {
			t.Errorf("got %s, %v\nwant %s", describe(s), err, want)
		}
	}
}

func TestABodyCannotGrowWithoutBound(t *testing.T) {
	d := newDecoder(t, definitions)
	for name, body := range map[string]string{
		"Ping":    strings.Repeat("{}\n", intake.MaxRecords+1),
		"Payment": "ID,Account,Amount," + strings.Repeat("x", 1<<19) + "\n" + strings.Repeat("1,a,5,\n", 1000),
	} {
		if _, err := d.Payloads(name, []byte(body), codec.Dialect{}, from); !errors.Is(err, intake.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	const payload = `{"ID":"%d","Account":"4711","Amount":57.16,"At":"2026-03-04T10:00:00Z","Terminal":3156,"Note":"not declared"}`
	d := newDecoder(b, definitions)
	payloads := func(body []byte, from intake.Sender) ([]node.Submission, error) {
		return d.Payloads("Payment", body, codec.Dialect{}, from)
	}
	for _, c := range []struct {
		name, header, record string
		events               int
		decode               func([]byte, intake.Sender) ([]node.Submission, error)
	}{
		{"payloads", "", payload, 1000, payloads},
		{"envelopes", "", `{"eventType":"PAY","eventSubtype":"CARD","source":"pos","data":` + payload + `}`, 1000, d.Envelopes},
		{"csv", "ID,Account,Amount,At\n", "%d,4711,57.16,2026-03-04T10:00:00Z", 1000, payloads},
		{"single", "", payload, 1, payloads},
	} {
		b.Run(c.name, func(b *testing.B) {
			body := []byte(c.header)
			for i := range c.events {
				body = fmt.Appendf(body, c.record+"\n", i)
			}
			b.ReportAllocs()
			for b.Loop() {
				if all, err := c.decode(body, from); err != nil || len(all) != c.events || all[0].Problems != nil {
					b.Fatal(all, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.events), "ns/event")
		})
	}
}
