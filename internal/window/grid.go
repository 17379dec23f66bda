package window

import (
	"time"

	"example.com/eddy/event"
)

// Period is a length of time or, if Months is not 0, a number of months.
type Period struct {
	Length time.Duration
	Months int
}

// Bounds is the stretch of time [Start, End).
type Bounds struct{ Start, End event.Time }

// Grid lays windows of one size over a zone's clock, one starting every so often.
//
// Windows that start over an hour apart are laid on the wall clock, so they grow
// and shrink when it changes: an edge falls on the first instant at which the
// clock shows its time or later. Closer ones are laid on elapsed time, so that
// the hour which a clock shows twice gets two windows.
type Grid struct {
	size, every Period
	origin      event.Time     // The wall time of an edge.
	zone        *time.Location // Nil where wall time is elapsed time.

	covering []Bounds // Of every time in valid.
	valid    Bounds
}

// NewGrid returns the grid whose edges are offset from midnight in zone. Whole weeks begin on Monday.
func NewGrid(size, every Period, zone *time.Location, offset time.Duration) *Grid {
	g := &Grid{size: size, every: every, origin: event.Time(offset), zone: zone}
	if every.Months == 0 && every.Length%event.Week == 0 {
		g.origin += event.Time(4 * event.Day) // The epoch was a Thursday.
	}
	if zone == time.UTC || every.Months == 0 && size.Months == 0 && every.Length <= time.Hour {
		// Clocks change by whole hours, so any one date gives the same edges.
		_, east := time.Date(2026, 1, 1, 0, 0, 0, 0, zone).Zone()
		g.origin, g.zone = g.origin-event.Time(east)*1e9, nil
	}
	return g
}

// Covering returns the windows that hold t, latest first. They are good until the next call.
// There must be room around t for the grid's [Grid.Reach].
func (g *Grid) Covering(t event.Time) []Bounds {
	if t >= g.valid.Start && t < g.valid.End {
		return g.covering
	}
	n := g.index(t + g.east(t))
	for g.instant(g.edge(n+1)) <= t { // The clock has gone back over an edge.
		n++
	}
	g.covering, g.valid = g.covering[:0], Bounds{t, g.instant(g.edge(n + 1))}
	for ; ; n-- {
		start := g.edge(n)
		b := Bounds{g.instant(start), g.instant(g.after(start, g.size))}
		if b.End <= t {
			g.valid.Start = max(min(b.End, t), g.covering[0].Start)
			return g.covering
		}
		g.covering, g.valid.End = append(g.covering, b), min(g.valid.End, b.End)
	}
}

// Reach returns how far from a time the grid may have to look for its windows.
func (g *Grid) Reach() time.Duration {
	return g.size.Length + time.Duration(g.size.Months)*31*event.Day + time.Duration(g.origin).Abs() + 2*event.Day
}

// index numbers the last edge at or before a wall time.
func (g *Grid) index(wall event.Time) int64 {
	if g.every.Months == 0 {
		return floorDiv(int64(wall.Add(-time.Duration(g.origin))), int64(g.every.Length))
	}
	year, month, _ := wall.Add(-time.Duration(g.origin)).UTC().Date()
	return floorDiv(int64(year-1970)*12+int64(month-1), int64(g.every.Months))
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func (g *Grid) edge(n int64) event.Time {
	if g.every.Months != 0 {
		return g.after(g.origin, Period{Months: int(n) * g.every.Months})
	}
	// In two halves, so that an edge past the range of times saturates and does not wrap.
	half := n / 2
	return g.origin.Add(time.Duration(half) * g.every.Length).Add(time.Duration(n-half) * g.every.Length)
}

func (g *Grid) after(wall event.Time, p Period) event.Time {
	if p.Months == 0 {
		return wall.Add(p.Length)
	}
	// Subtracting the standard library's times saturates, as Add does.
	moved := wall.Add(-time.Duration(g.origin)).UTC().AddDate(0, p.Months, 0)
	return g.origin.Add(moved.Sub(event.Time(0).UTC()))
}

func (g *Grid) east(t event.Time) event.Time {
	if g.zone == nil {
		return 0
	}
	_, seconds := t.UTC().In(g.zone).Zone()
	return event.Time(seconds) * 1e9
}

// instant returns when the clock first shows wall or later.
func (g *Grid) instant(wall event.Time) event.Time {
	if g.zone == nil || !wall.HasRoom(event.Day) {
		return wall
	}
	before, after := g.east(wall.Add(-event.Day)), g.east(wall.Add(event.Day))
	for _, east := range [...]event.Time{before, after} {
		if g.east(wall-east) == east {
			return wall - east
		}
	}
	jump, _ := (wall - before).UTC().In(g.zone).ZoneBounds()
	return event.Time(jump.UnixNano())
}
