package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	transfers   = "/v1/streams/Transfer"
	batchEvents = 2000
	overloadBy  = 5
	// maxCallers bounds the requests that are open at once.
	maxCallers = 4000
)

// Batches are cut from one pattern, so that offering them costs far less than taking them.
var batchPattern = sync.OnceValue(func() (b []byte) {
	for i := range batchEvents {
		b = fmt.Appendf(b, `{"ID":"@-%d","Customer":"t%d","Amount":%d.%02d}`+"\n", i, i, i%997, i%100)
	}
	return b
})

func batch(series string, number int) []byte {
	return bytes.ReplaceAll(batchPattern(), []byte("@"), fmt.Append(nil, series, "-", number))
}

// capacity returns the batches a second that the server takes from senders who wait for their answers.
func (s *soak) capacity(ctx context.Context) (float64, error) {
	ctx, stop := context.WithTimeout(ctx, s.overload/5)
	defer stop()
	var group errgroup.Group
	var sent atomic.Int64
	began := time.Now()
	for range 8 {
		group.Go(func() error {
			return every(ctx, time.Nanosecond, func(int) error {
				return s.send(&s.transfers, transfers, batch("capacity", int(sent.Add(1))), counts{Accepted: batchEvents})
			})
		})
	}
	err := group.Wait()
	return float64(sent.Load()) / time.Since(began).Seconds(), err
}

// A flood is what became of batches, by their numbers, that were offered on time whatever the answers.
type flood struct {
	sync.Mutex
	taken, refused []int
	slowest        time.Duration
}

func (s *soak) offer(f *flood, number int) error {
	began := time.Now()
	r, err := s.server.do("POST "+transfers, bytes.NewReader(batch("flood", number)))
	if err != nil {
		return err
	}
	f.Lock()
	defer f.Unlock()
	f.slowest = max(f.slowest, time.Since(began))
	if r.status == http.StatusTooManyRequests && r.header.Get("Retry-After") != "" {
		f.refused = append(f.refused, number)
		return nil
	}
	f.taken = append(f.taken, number)
	return s.transfers.expect(r, counts{Accepted: batchEvents})
}

// flood offers batches at a rate, for the plan's time. A brief one goes on until the first is refused.
func (s *soak) flood(ctx context.Context, rate float64) (*flood, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxCallers)
	f, began, offered := new(flood), time.Now(), 0
	wanted := func() bool {
		f.Lock()
		defer f.Unlock()
		return time.Since(began) < s.overload || s.brief && len(f.refused) == 0 && time.Since(began) < time.Minute
	}
	for ; ctx.Err() == nil && wanted(); offered++ {
		time.Sleep(time.Until(began.Add(time.Duration(float64(offered) / rate * float64(time.Second)))))
		number := offered
		group.Go(func() error { return s.offer(f, number) })
	}
	reached := float64(offered) / time.Since(began).Seconds()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.report("offered %.0f events a second, and %.0f were taken; %d of %d batches got 429; the slowest answer took %.1f s",
		reached*batchEvents, float64(len(f.taken)*batchEvents)/time.Since(began).Seconds(), len(f.refused), offered, f.slowest.Seconds())
	switch {
	case len(f.refused) == 0:
		return nil, errors.New("nothing was refused")
	case reached < 0.9*rate && !s.brief:
		return nil, fmt.Errorf("only %.1f times the capacity could be offered", overloadBy*reached/rate)
	}
	return f, nil
}

func (s *soak) overloadAndKill(ctx context.Context) error {
	capacity, err := s.capacity(ctx)
	if err != nil {
		return err
	}
	s.report("capacity: %.0f events a second", capacity*batchEvents)
	f, err := s.flood(ctx, overloadBy*capacity)
	if err != nil {
		return err
	}
	s.report("peak memory before the kill: %d MiB of %d", s.server.peakMiB(), s.capMiB)
	if err := s.server.killAndStart(); err != nil {
		return err
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	// Counts could hide a loss behind a repeat, so every event is looked for by its id.
	refused := f.refused[:min(len(f.refused), 50)]
	if err := errors.Join(s.sendAgain(f.taken, counts{Duplicate: batchEvents}), s.sendAgain(refused, counts{Accepted: batchEvents})); err != nil {
		return err
	}
	s.report("after a kill, it has all %d events that it took, and none of the first %d that it refused", len(f.taken)*batchEvents, len(refused)*batchEvents)
	return s.reconcile()
}

func (s *soak) sendAgain(numbers []int, want counts) error {
	var group errgroup.Group
	group.SetLimit(4)
	for _, number := range numbers {
		group.Go(func() error { return s.send(&s.transfers, transfers, batch("flood", number), want) })
	}
	return group.Wait()
}
