package filerun

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/wire"
)

// packed is the format in which a run hands its alerts to a backtest: each its size in 4 bytes, the name of its event, and the event.
const packed Format = "packed"

// A Backtest is two runs over the same files, whose alerts are compared as they come.
type Backtest struct {
	// Runs are by [compare.Side].
	Runs    [2]*Run
	tallies compare.Tallies
}

// NewBacktest prepares one. The pairs are those of the two versions.
func NewBacktest(old, next compare.Version, pairs []compare.Pair, times compare.Range) *Backtest {
	b := &Backtest{Runs: [2]*Run{New(old.Project), New(next.Project)}}
	for _, pair := range pairs {
		b.tallies = append(b.tallies, compare.NewTally(pair, times))
	}
	return b
}

// Do opens each input twice. Only the new side reports its bad rows. The summaries are by side.
func (b *Backtest) Do(inputs []Input, tempDir string, reports io.Writer) (outcomes []*compare.Outcome, summaries [2]*Summary, err error) {
	var group errgroup.Group
	var sides [2]*alerts
	for side, run := range b.Runs {
		options := Options{Format: packed, TempDir: tempDir, strategies: []string{}}
		for _, t := range b.tallies {
			if s := t.Of(compare.Side(side)); s != nil {
				options.strategies = append(options.strategies, s.Name)
			}
		}
		taken := slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool { return run.whole.Event(in.Event) == nil })
		from, to := io.Pipe()
		sides[side] = &alerts{pipe: from, in: bufio.NewReaderSize(from, pageBytes), definitions: run.whole.Events(), reached: event.Beginning}
		group.Go(func() (err error) {
			summaries[side], err = run.Do(taken, options, to, [2]io.Writer{io.Discard, reports}[side])
			to.CloseWithError(err)
			return err
		})
	}
	err = b.merge(sides)
	for _, side := range sides {
		side.pipe.Close()
	}
	if failure := group.Wait(); err == nil {
		err = failure
	}
	if err != nil {
		return nil, summaries, err
	}
	for _, t := range b.tallies {
		outcomes = append(outcomes, t.Finish())
	}
	return outcomes, summaries, nil
}

// merge reads from the side that is behind, so that few alerts wait for their partners.
func (b *Backtest) merge(sides [2]*alerts) error {
	for b.tallies.Err() == nil {
		side := compare.Old
		if sides[compare.New].reached < sides[compare.Old].reached {
			side = compare.New
		}
		if sides[side].reached == event.End {
			break
		}
		switch e, err := sides[side].next(); {
		case errors.Is(err, io.EOF):
			sides[side].reached = event.End
		case err != nil:
			return err
		default:
			b.tallies.Add(side, e)
		}
	}
	return b.tallies.Err()
}

// alerts reads what a run prints.
type alerts struct {
	pipe        io.Closer
	in          io.Reader
	definitions []*event.Definition
	reached     event.Time

	bytes  []byte // Scratch, like the rest.
	values []event.Value
	header event.Header
	event  event.Event
}

func appendPacked(b []byte, e *event.Event) []byte {
	start := len(b)
	b = wire.AppendEvent(wire.AppendBytes(append(b, 0, 0, 0, 0), e.Definition.Name), e)
	binary.LittleEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

// next returns an alert that is good until the next call, strings and all.
func (a *alerts) next() (*event.Event, error) {
	if err := a.read(4); err != nil {
		return nil, err
	}
	if err := a.read(int(binary.LittleEndian.Uint32(a.bytes))); err != nil {
		return nil, err
	}
	r := wire.NewReader(a.bytes)
	name := r.Str()
	d := a.definitions[slices.IndexFunc(a.definitions, func(d *event.Definition) bool { return d.Name == name })]
	a.values = slices.Grow(a.values[:0], len(d.Fields))[:len(d.Fields)]
	r.EventInto(&a.event, d, a.values, &a.header)
	a.reached = max(a.reached, a.event.Time)
	return &a.event, r.Err()
}

func (a *alerts) read(size int) error {
	a.bytes = slices.Grow(a.bytes[:0], size)[:size]
	_, err := io.ReadFull(a.in, a.bytes)
	return err
}
