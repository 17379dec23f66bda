// Package demo makes the traffic of the example bank, and sends it as any embedding program would.
//
// Everything is first put on one agenda and sent when it is due, so a story that begins in the past
// ends in live traffic. The same seed and times give the same events.
package demo

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"example.com/eddy"
)

const (
	// MaxRate is the most ordinary events a second that may be asked for.
	MaxRate = 50_000

	day          = 24 * time.Hour
	pastDays     = 32 // Enough to fill the longest window.
	eventsPerDay = 1100

	tick = 100 * time.Millisecond
	// maxCatchUp is how much live traffic is made up for, after a slow write or a machine's sleep.
	maxCatchUp = time.Second
	// Live, each story is told once at openingPace, and then they are drawn at storyPace.
	openingPace = 4 * time.Second
	storyPace   = 20 * time.Second
)

// Traffic is the bank's customers at work. It is for one goroutine.
type Traffic struct {
	engine *eddy.Engine
	random *rand.Rand
	agenda []planned
	serial int64

	customers []*customer
	// Live stories happen to customers who have no ordinary live traffic, so no rate can drown them.
	busy, quiet []*customer

	sentUntil, nextStory time.Time
	told                 int     // How many live stories have begun.
	owed                 float64 // The fraction of an ordinary event that the last tick left over.
}

type planned struct {
	due     time.Time
	message eddy.Message
}

// New returns traffic for an engine that runs the example bank.
func New(engine *eddy.Engine, seed uint64) (*Traffic, error) {
	t := &Traffic{engine: engine, random: rand.New(rand.NewPCG(seed, 0))}
	var err error
	if t.customers, err = readCustomers(); err != nil {
		return nil, err
	}
	t.random.Shuffle(len(t.customers), func(i, j int) { t.customers[i], t.customers[j] = t.customers[j], t.customers[i] })
	t.busy, t.quiet = t.customers[len(t.customers)/3:], t.customers[:len(t.customers)/3]
	return t, nil
}

// Past sends the month before now. It is not loaded as history, which would leave no alerts to look at.
func (t *Traffic) Past(ctx context.Context, now time.Time) error {
	today := now.UTC().Truncate(day)
	for ago := pastDays; ago >= 0; ago-- {
		midnight := today.Add(-time.Duration(ago) * day)
		for range int(eventsPerDay * weekRhythm[midnight.Weekday()] * t.between(0.92, 1.08)) {
			if at := t.timeOfDay(midnight); at.Before(now) {
				t.ordinary(pick(t, t.customers), at)
			}
		}
		for _, s := range stories {
			// Whatever is drawn, each story has happened once, early enough to have ended.
			for n := s.perDay + t.random.Float64(); n >= 1 || ago == 5 && n >= 0; n-- {
				if at := midnight.Add(time.Duration(t.between(8, 13) * float64(time.Hour))); at.Before(now) {
					s.tell(&scene{t, t.cast(s, t.busy), at, false})
				}
			}
		}
		// A day at a time, so that what agents write is there for the next.
		if err := t.sendDue(ctx, slices.MinFunc([]time.Time{midnight.Add(day), now}, time.Time.Compare)); err != nil {
			return err
		}
	}
	return nil
}

// Live sends that many ordinary events a second, with stories among them, until the context or
// the engine ends. Events that the engine refuses, as when the disk is full, are logged and left out.
func (t *Traffic) Live(ctx context.Context, rate float64, log *slog.Logger) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for logged := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch err := t.step(ctx, time.Now().Round(0), rate); {
		case ctx.Err() != nil || errors.Is(err, eddy.ErrClosed):
			return
		case err != nil && err.Error() != logged:
			logged = err.Error()
			log.Warn("left out some of the demo's traffic", "cause", logged)
		}
	}
}

// step plans and sends the live traffic up to now.
func (t *Traffic) step(ctx context.Context, now time.Time, rate float64) error {
	span := min(max(now.Sub(t.sentUntil), 0), maxCatchUp)
	for t.owed += rate * span.Seconds(); t.owed >= 1; t.owed-- {
		t.ordinary(pick(t, t.busy), now.Add(-time.Duration(t.random.Float64()*float64(span))))
	}
	if !now.Before(t.nextStory) {
		s, pace := t.drawStory(), storyPace
		if t.told < len(stories) {
			s, pace = stories[t.told], openingPace
		}
		s.tell(&scene{t, t.cast(s, t.quiet), now, true})
		t.told, t.nextStory = t.told+1, now.Add(pace)
	}
	return t.sendDue(ctx, now)
}

func (t *Traffic) sendDue(ctx context.Context, now time.Time) error {
	slices.SortFunc(t.agenda, func(a, b planned) int { return a.due.Compare(b.due) })
	var batch eddy.Batch
	for _, p := range t.agenda {
		if p.due.After(now) {
			break
		}
		batch.Messages = append(batch.Messages, p.message)
	}
	t.agenda, t.sentUntil = slices.Delete(t.agenda, 0, len(batch.Messages)), now
	if len(batch.Messages) == 0 {
		return nil
	}
	_, err := t.engine.SendBatch(ctx, batch)
	return err
}

// plan puts an event on the agenda.
func (t *Traffic) plan(due time.Time, source, name string, data any) {
	t.agenda = append(t.agenda, planned{due, eddy.Message{Event: name, Source: source, Channel: "demo", Data: data}})
}

// header starts an event. Its id holds its time, so a later start on the same data repeats none.
func (t *Traffic) header(c *customer, at time.Time) header {
	t.serial++
	id := strconv.FormatInt(at.Unix(), 36) + "-" + strconv.FormatInt(t.serial, 36)
	return header{ID: id, Time: at.UTC().Truncate(time.Millisecond), CustomerID: c.id}
}

func (t *Traffic) between(low, high float64) float64 { return low + (high-low)*t.random.Float64() }

func pick[T any](t *Traffic, from []T) T { return from[t.random.IntN(len(from))] }

// weighted returns an index below n, each as often as its weight says.
func (t *Traffic) weighted(n int, weight func(int) float64) int {
	total := 0.0
	for i := range n {
		total += weight(i)
	}
	left := total * t.random.Float64()
	for i := range n - 1 {
		if left -= weight(i); left < 0 {
			return i
		}
	}
	return n - 1
}
