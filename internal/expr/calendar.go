package expr

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zones must work where the system has none.

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

var (
	errNotTime     = errors.New(`a time is written as "2026-03-04T10:00:00Z" or "2026-03-04"`)
	errNotDuration = errors.New(`a duration is written as "30s", "5m", "24h" or "7d", and is 100 years at most`)
	errNotZone     = errors.New(`a zone is an IANA name, such as "Europe/London" or "UTC"`)
)

func parseTime(x event.Value) (event.Value, error) {
	t, err := codec.ParseInstant(strings.TrimSpace(x.Str()))
	if err != nil && !errors.Is(err, event.ErrTimeRange) {
		err = errNotTime // The cause speaks of a field's format.
	}
	return event.TimeValue(t), err
}

func buildDuration(c *compiler, n *node, args []*Expr) *Expr {
	if text := args[0].known(); !text.IsNull() {
		if _, err := event.ParseDuration(text.Str()); err != nil {
			return c.fail(n.operands[0].span, fmt.Sprintf("%s is not a duration: %v", excerpt(args[0].source), err), "")
		}
	}
	return unary(c.text(n), typeOf(event.KindDuration), args[0], func(x event.Value) (event.Value, error) {
		d, err := event.ParseDuration(x.Str())
		if err != nil {
			return event.Value{}, errNotDuration // The cause may quote the value.
		}
		return event.DurationValue(d), nil
	})
}

// zones caches locations by name. It holds only real ones, so the zone database bounds it.
var zones sync.Map

func findZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	// The machine's own zone would make results depend on where they are computed.
	if name == "Local" || name == "localtime" || name != path.Clean(name) {
		return nil, errNotZone
	}
	name = strings.Clone(name)
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, errNotZone
	}
	zones.Store(name, zone)
	return zone, nil
}

// calendar builds a function of a time and an optional zone.
func calendar(k event.Kind, read func(time.Time) event.Value) builder {
	return func(c *compiler, n *node, args []*Expr) *Expr {
		source, zone := c.text(n), time.UTC
		if len(args) == 2 {
			name := args[1].known()
			if name.IsNull() {
				return binary(source, typeOf(k), args[0], args[1], func(t, name event.Value) (event.Value, error) {
					zone, err := findZone(name.Str())
					if err != nil {
						return event.Value{}, err
					}
					return read(t.Time().UTC().In(zone)), nil
				})
			}
			var err error
			if zone, err = findZone(name.Str()); err != nil {
				return c.fail(n.operands[1].span, "there is no zone "+excerpt(args[1].source), err.Error())
			}
		}
		return unary(source, typeOf(k), args[0], func(t event.Value) (event.Value, error) {
			return read(t.Time().UTC().In(zone)), nil
		})
	}
}

func date(t time.Time) event.Value { return event.StringValue(t.Format(time.DateOnly)) }

func hour(t time.Time) event.Value { return event.IntValue(int64(t.Hour())) }

func weekday(t time.Time) event.Value { return event.IntValue(int64(t.Weekday()+6)%7 + 1) }
