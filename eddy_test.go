package eddy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/eddy"
	"example.com/eddy/event"
)

const orders = `
kind: event
name: Order
id: ID
reference: Who
fields: {ID: string, Who: string, Amount: decimal}
---
kind: event
name: Booked
fields: {Amount: decimal}
---
kind: strategy
name: Total
from: Order
steps:
  - window: landmark
    aggregate: {Sum: sum(Amount)}
emit: {fields: {Sum: Sum}}
---
kind: agent
name: Book
trigger: Order
bundle: {by: Who, max: 2}
do:
  - let: {Twice: Amount * 2}
  - handler: Book
retry: [1ms, 1ms, 1ms]
`

type order struct {
	ID, Who string
	Amount  json.Number
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, definitions string) string {
	path := filepath.Join(t.TempDir(), "project.yaml")
	must(t, os.WriteFile(path, []byte(definitions), 0o600))
	return path
}

func open(t *testing.T, data string, book eddy.Handler) *eddy.Engine {
	t.Helper()
	if book == nil {
		book = func(context.Context, *eddy.Delivery) error { return nil }
	}
	e, err := eddy.Open(write(t, orders), eddy.Options{Data: data, Handlers: map[string]eddy.Handler{"Book": book}, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

func take(t *testing.T, e *eddy.Engine, after uint64, count int, names ...string) (events []eddy.Event) {
	t.Helper()
	for one, err := range e.Subscribe(t.Context(), after, names...) {
		must(t, err)
		if events = append(events, one); len(events) == count {
			break
		}
	}
	return events
}

func TestReceiptsAndWaiting(t *testing.T) {
	e := open(t, t.TempDir(), nil)
	result, err := e.SendBatch(t.Context(), eddy.Batch{Wait: true, Messages: []eddy.Message{
		{Event: "Order", Data: order{"1", "c01", "1234567890123456789.000000000000000001"}, Source: "shop", Context: map[string]string{"Priority": "high"}},
		{Event: "Order", Data: []byte("{\"id\": 1,\n \"who\": \"c01\", \"amount\": 2}"), Source: "shop"},
		{Event: "Order", Data: map[string]any{"ID": "2"}},
		{Event: "Order", Data: 7},
	}})
	must(t, err)
	var statuses []event.Status
	for _, r := range result.Receipts {
		statuses = append(statuses, r.Status)
	}
	if !slices.Equal(statuses, []event.Status{event.Accepted, event.Duplicate, event.Rejected, event.Rejected}) || result.Receipts[1].Original != result.Receipts[0].ID {
		t.Errorf("receipts: %+v", result.Receipts)
	}
	var total map[string]any
	if must(t, result.Emitted[0].Data.Decode(&total)); total["Sum"] != json.Number("1234567890123456789.000000000000000001") {
		t.Errorf("emitted %v", total)
	}
	if got := take(t, e, 0, 1)[0]; got.Source != "shop" || got.Context["Priority"] != "high" || got.ReferenceValue != "c01" || got.ExternalID != "1" {
		t.Errorf("stored %+v", got)
	}
	if _, err := e.Send(t.Context(), "Ordre", nil); !strings.Contains(fmt.Sprint(err), "did you mean") {
		t.Error(err)
	}
}

func TestOnlyTheAttemptThatSucceedsPublishes(t *testing.T) {
	var ids []string
	e := open(t, t.TempDir(), func(_ context.Context, d *eddy.Delivery) error {
		var row struct{ Twice json.Number }
		if err := errors.Join(d.Row.Decode(&row), d.Publish("Booked", map[string]any{"Amount": row.Twice})); err != nil || len(d.Events) != 2 {
			t.Error(err, d.Events)
		}
		if d.Publish("Booked", map[string]any{"Amount": "much"}) == nil {
			t.Error("published what does not fit")
		}
		switch ids = append(ids, d.ID); len(ids) {
		case 1:
			panic("at the first attempt")
		case 2:
			return errors.New("at the second")
		}
		return nil
	})
	for i := range 4 {
		_, err := e.Send(t.Context(), "Order", order{fmt.Sprint(i), "c01", json.Number(fmt.Sprint(i, ".1"))})
		must(t, err)
	}
	booked := take(t, e, 0, 2, "Booked")
	if got := fmt.Sprint(booked[0].Data, booked[1].Data); got != `{"Amount":2.2} {"Amount":6.2}` {
		t.Error(got)
	}
	if len(ids) != 4 || len(slices.Compact(slices.Clone(ids))) != 2 || ids[0] != ids[2] {
		t.Errorf("the attempts had the ids %v", ids)
	}
}

// Close comes while senders and a subscriber are at work, and from the subscriber itself.
func TestCloseKeepsAllThatWasAcknowledged(t *testing.T) {
	data := t.TempDir()
	e := open(t, data, nil)
	var senders sync.WaitGroup
	var acknowledged atomic.Int64
	for sender := range 8 {
		senders.Go(func() {
			for i := 0; ; i++ {
				if _, err := e.Send(t.Context(), "Order", order{fmt.Sprint(sender, "-", i), "c01", "1"}); err != nil {
					if !errors.Is(err, eddy.ErrClosed) {
						t.Error(err)
					}
					return
				}
				acknowledged.Add(1)
			}
		})
	}
	seen, cursor := 0, uint64(0)
	for one, err := range e.Subscribe(t.Context(), 0, "Total") {
		if errors.Is(err, eddy.ErrClosed) {
			break
		}
		if seen, cursor = seen+1, one.ID; one.Data.String() != fmt.Sprintf(`{"Sum":%d}`, seen) {
			t.Fatalf("event %d is %s (%v)", seen, one.Data, err)
		}
		if seen == 600 {
			must(t, e.Close())
		}
	}
	senders.Wait()
	answer := httptest.NewRecorder()
	if e.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v1/stats", nil)); answer.Code != http.StatusServiceUnavailable {
		t.Errorf("a closed engine answered %d", answer.Code)
	}

	e = open(t, data, nil)
	_, err := e.Send(t.Context(), "Order", order{"last", "c01", "0.5"})
	must(t, err)
	rest := take(t, e, cursor, int(acknowledged.Load())-seen+1, "Total", "Booked")
	if got, want := rest[len(rest)-1].Data.String(), fmt.Sprintf(`{"Sum":%d.5}`, acknowledged.Load()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatCannotBeRunIsRefusedBeforeTheDataIsTouched(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	_, err := eddy.Open(write(t, orders+`---
{kind: connection, name: Db, postgres: {url: "postgres://[x"}}
---
{kind: connection, name: Bus, kafka: {brokers: "localhost:9092"}}
---
{kind: topic, name: Out, connection: Bus}
---
{kind: event, name: Sent, publish: Out}
---
{kind: table, name: T, key: K, fields: {K: string}, connection: Db, query: "select k from t where k = $1"}
---
{kind: agent, name: Save, trigger: Order, do: [{sql: Db, query: "select 1"}]}
`), eddy.Options{Data: data})
	for _, want := range []string{"no handler Book", "not a PostgreSQL connection string"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("the data folder was made")
	}
}

func TestAHandlerThatNeverReturnsIsCalledAgainAfterTheNextOpen(t *testing.T) {
	t.Parallel()
	data, ids, cancelled := t.TempDir(), make(chan string), make(chan struct{})
	e := open(t, data, func(ctx context.Context, d *eddy.Delivery) error {
		ids <- d.ID
		<-ctx.Done()
		close(cancelled)
		<-t.Context().Done()
		return nil
	})
	for _, id := range []string{"1", "2"} {
		_, err := e.Send(t.Context(), "Order", order{id, "c01", "1"})
		must(t, err)
	}
	first := <-ids
	must(t, e.Close())
	<-cancelled
	open(t, data, func(_ context.Context, d *eddy.Delivery) error { ids <- d.ID; return nil })
	if again := <-ids; again != first {
		t.Errorf("its id was %s, and is now %s", first, again)
	}
}
