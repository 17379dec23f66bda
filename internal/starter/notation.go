package starter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// settleDecimalMark sets `decimal` where the amounts need it, and one of them shows it.
func (m *model) settleDecimalMark() error {
	var point, comma, unread *field
	for _, f := range m.leaves {
		if f.kind != event.KindDecimal && f.kind != event.KindInt {
			continue
		}
		if !f.comma.all() {
			point = f
		}
		if !f.point.all() {
			comma = f
		}
		if !f.unmarked.all() {
			unread = f
		}
	}
	switch {
	case m.dialect.Decimal != "":
	case comma != nil && point == nil:
		m.dialect.Decimal = ","
	case point != nil && comma == nil && unread != nil:
		m.dialect.Decimal = "."
	case unread != nil && point == nil:
		return fmt.Errorf("at line %d, the separator in %s could mark thousands or decimals, and no amount shows which: "+
			"give --decimal . or --decimal ,", unread.unmarked.missLine, unread)
	case point != nil && comma != nil:
		for _, f := range m.leaves {
			if f.kind == event.KindDecimal && f.twoReadings+f.unmarked.misses > 0 {
				return fmt.Errorf("%s has a decimal point at line %d and %s a decimal comma at line %d, so %s could be read two ways: "+
					"write them all one way", point, point.comma.missLine, comma, comma.point.missLine, f)
			}
		}
	}
	return nil
}

// orders returns those in which all of a column's dates can be read.
func (c *column) orders() []codec.DateOrder {
	orders := slices.DeleteFunc(slices.Sorted(maps.Keys(c.formats)), func(o codec.DateOrder) bool { return !c.formats[o].all() })
	span := func(o codec.DateOrder) uint64 { return uint64(c.formats[o].last - c.formats[o].first) }
	// Nearly any 31/10/17 can be read year first, but the days of a month then scatter over decades.
	if last := len(orders) - 1; last > 0 && orders[last] == codec.YearFirst && span(codec.YearFirst) >= span(orders[0]) {
		return orders[:last]
	}
	return orders
}

// settleFormats gives each time its `format`. Where a column's dates could go either way, the others' show the order.
func (m *model) settleFormats(given codec.DateOrder) error {
	shown := map[codec.DateOrder]bool{}
	for _, f := range m.leaves {
		if orders := f.orders(); f.kind == event.KindTime && len(orders) == 1 && strings.Contains(f.formats[orders[0]].field.Format, "%m") {
			shown[orders[0]] = true
		}
	}
	order := given
	if len(shown) == 1 {
		order = cmp.Or(given, slices.Collect(maps.Keys(shown))[0])
	}
	for _, f := range m.leaves {
		orders := f.orders()
		switch chosen := f.formats[order]; {
		case f.kind != event.KindTime || f.format != "":
		case chosen != nil && chosen.all() && (given != "" || slices.Contains(orders, order)):
			f.format = chosen.field.Format
		case len(orders) == 1:
			if f.format = f.formats[orders[0]].field.Format; given != "" && strings.Contains(f.format, "%m") {
				m.doubt(f, "is read as %s, as its dates cannot be %s.", orders[0], given)
			}
		case len(orders) > 1:
			var flags []string
			for _, o := range orders {
				flags = append(flags, fmt.Sprintf("--date-order %s for %s", o, f.formats[o].field.Format))
			}
			return fmt.Errorf("the dates in %s could be read either way round, and none shows which: give %s", f, strings.Join(flags, ", or "))
		case !f.spelled.all():
			return fmt.Errorf("the times in %s are written in several ways, and the one at line %d needs a `format` that the others do not fit: "+
				"write them all one way", f, f.spelled.missLine)
		}
		if f.spelled.all() && !strings.Contains(f.format, "%m") && !strings.HasPrefix(f.format, "unix") {
			f.format = "" // A month's name needs none.
		}
	}
	return nil
}
