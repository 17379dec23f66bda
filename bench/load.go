package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
)

const (
	batchEvents, senders = 1000, 8
	// Single calls come at callsPerSecond whether or not earlier ones have been answered, from up to callers connections.
	callsPerSecond, callers = 5000, 128
	searches, searchLimit   = 200, 100
)

// load sends the standard input's payments, at its density, but with random ids and for as long as it is asked to.
type load struct {
	*server
	others []*server // They share the batches with it.
	input  input
	first  event.Time
	sent   atomic.Int64
}

func newLoad(s *server, rows int) *load {
	// It ends in the past, as a server takes no event from the future.
	return &load{server: s, input: standardInput(rows), first: event.Time(firstDay.AddDate(-10, 0, 0).UnixNano())}
}

// appendNext appends that many payments, cheaply, since it shares the cores with the server.
func (l *load) appendNext(b []byte, count int64) []byte {
	step := standardDays * event.Day / time.Duration(l.input.rows)
	end := l.sent.Add(count)
	random := rand.New(rand.NewPCG(seed, uint64(end)))
	padded := func(b []byte, n, one int) []byte { // Without the leading 1 of n + one.
		return slices.Delete(strconv.AppendInt(b, int64(n+one), 10), len(b), len(b)+1)
	}
	for n := end - count; n < end; n++ {
		cents := 1 + int(100*math.Exp(3.5+random.NormFloat64()))
		b = strconv.AppendUint(append(b, `{"ID":"`...), paymentID(n), 16)
		b = padded(append(b, `","CustomerID":"C`...), random.IntN(l.input.customers), 1e6)
		b = padded(append(strconv.AppendInt(append(b, `","Value":`...), int64(cents/100), 10), '.'), cents%100, 100)
		b = l.first.Add((time.Duration(n) * step).Truncate(time.Millisecond)).Append(append(b, `,"Time":"`...))
		b = append(append(b, `","Country":"`...), countries[random.IntN(len(countries))]...)
		b = append(padded(append(b, `","Merchant":"M`...), random.IntN(merchants), 1e4), "\"}\n"...)
	}
	return b
}

func (l *load) batches(events int) (string, error) {
	var group errgroup.Group
	var left atomic.Int64
	left.Store(int64(max(events/batchEvents, 1)))
	before, began := l.sent.Load(), time.Now()
	for i := range senders {
		to := append([]*server{l.server}, l.others...)[i%(1+len(l.others))]
		group.Go(func() (err error) {
			for body := []byte(nil); err == nil && left.Add(-1) >= 0; {
				body = l.appendNext(body[:0], batchEvents)
				err = to.send("", body, batchEvents)
			}
			return err
		})
	}
	err := group.Wait()
	return fmt.Sprintf("Batches of %d, events %d to %d\t%.0f events/s",
		batchEvents, before, l.sent.Load(), float64(l.sent.Load()-before)/time.Since(began).Seconds()), err
}

// singles times each call from when it was due, so that a stall counts against all the calls that it delays.
func (l *load) singles() (string, error) {
	waits := make([]time.Duration, max(l.input.rows/50, callsPerSecond/10))
	due, began := make(chan int, len(waits)), time.Now()
	dueAt := func(call int) time.Time { return began.Add(time.Duration(call) * time.Second / callsPerSecond) }
	var group errgroup.Group
	for range callers {
		group.Go(func() error {
			for call := range due {
				if err := l.send("?wait=true", l.appendNext(nil, 1), 1); err != nil {
					return err
				}
				waits[call] = time.Since(dueAt(call))
			}
			return nil
		})
	}
	for call := range waits {
		time.Sleep(time.Until(dueAt(call)))
		due <- call
	}
	close(due)
	err := group.Wait()
	return fmt.Sprintf("Single calls with wait=true, %.0f/s\t%s", float64(len(waits))/time.Since(began).Seconds(), spread(waits)), err
}

func spread(waits []time.Duration) string {
	slices.Sort(waits)
	ms := func(share float64) float64 { return waits[int(share*float64(len(waits)-1))].Seconds() * 1000 }
	return fmt.Sprintf("median %.1f ms, p99 %.1f ms, worst %.1f ms", ms(0.5), ms(0.99), ms(1))
}

func (l *load) searchByID() (string, error) {
	return l.search("Search by id", 1, func() string { return fmt.Sprintf("externalId=%x", paymentID(rand.Int64N(l.sent.Load()))) })
}

func (l *load) searchByReference() (string, error) {
	return l.search(fmt.Sprintf("Search for %d by reference", searchLimit), searchLimit, func() string {
		return fmt.Sprintf("reference=C%06d&limit=%d", rand.IntN(l.input.customers), searchLimit)
	})
}

func (l *load) search(title string, want int, query func() string) (string, error) {
	waits := make([]time.Duration, searches)
	for i := range waits {
		var page struct{ Events []struct{} }
		path, began := "/v1/events?"+query(), time.Now()
		if err := l.call(http.MethodGet, path, nil, &page); err != nil || len(page.Events) != want {
			return "", cmp.Or(err, fmt.Errorf("%s found %d events, and not %d", path, len(page.Events), want))
		}
		waits[i] = time.Since(began)
	}
	return title + "\t" + spread(waits), nil
}
