package httpapi

import (
	"fmt"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// Page asks for a part of a list.
type Page struct {
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"A page may be shorter: only the lack of next ends the list."`
	After string `query:"after" doc:"The next of the page before."`
}

// Cursor ends a page.
type Cursor struct {
	Next string `json:"next,omitempty" doc:"What to give as after. The last page has none."`
}

// pageOf cuts a list that was asked for with one more than the limit.
func pageOf[T any](items []T, limit int, id func(T) uint64) ([]T, Cursor) {
	if len(items) <= limit {
		return items, Cursor{}
	}
	return items[:limit], Cursor{idText(id(items[limit-1]))}
}

// Dialect is what a CSV body cannot say for itself, over what its definition says.
type Dialect struct {
	Encoding  string `query:"encoding" doc:"A label such as windows-1252."`
	Delimiter string `query:"delimiter" doc:"One character, tab or whitespace."`
	Decimal   string `query:"decimal" doc:"The decimal mark: a point or a comma."`
	Header    bool   `query:"header" default:"true" doc:"False if the first line is a row."`
	Sheet     string `query:"sheet" doc:"The sheet, where a table's rows come as a workbook."`
}

func (d *Dialect) dialect() codec.Dialect {
	return codec.Dialect{Encoding: d.Encoding, Delimiter: d.Delimiter, Decimal: d.Decimal, NoHeader: !d.Header, Sheet: d.Sheet}
}

// Named is the name in a path.
type Named struct {
	Name string `path:"name"`
}

func invalid(format string, args ...any) error {
	return huma.Error422UnprocessableEntity(fmt.Sprintf(format, args...))
}

var errCursor = invalid("after is not a cursor of this list: give the next of the page before, or start again")

// parsePosition reads the cursor of a list that one partition has alone. "" is 0.
func parsePosition(text string) (uint64, error) {
	position, err := strconv.ParseUint(text, 10, 63)
	if err != nil && text != "" {
		return 0, errCursor
	}
	return position, nil
}

// parseID reads the id in a path. It is never 0, which stands for all or none.
func parseID(kind, text string) (uint64, error) {
	id, err := strconv.ParseUint(text, 10, 63)
	if err != nil || id == 0 {
		return 0, huma.Error404NotFound(fmt.Sprintf("there is no such %s: its id is a number from 1", kind))
	}
	return id, nil
}

// parseTime reads a time in any spelling that an event's may have, in UTC unless it says otherwise.
func parseTime(name, text string, otherwise event.Time) (event.Time, error) {
	v, err := codec.ParseValue(&event.Field{Type: event.Type{Kind: event.KindTime}}, text, nil)
	switch {
	case err != nil:
		return 0, invalid("%s: %v", name, err)
	case v.IsNull():
		return otherwise, nil
	}
	return v.Time(), nil
}

func parseRange(fromText, toText string) (from, to event.Time, err error) {
	if from, err = parseTime("from", fromText, event.Beginning); err != nil {
		return 0, 0, err
	}
	if to, err = parseTime("to", toText, event.End); err == nil && to <= from {
		err = invalid("to is not after from, so nothing could match: the range includes from and leaves out to")
	}
	return from, to, err
}

// valueNamed returns the value of an enumeration whose name huma has checked, or nil for "".
func valueNamed[T interface {
	~uint8
	fmt.Stringer
}](name string, last T) *T {
	for value := T(0); value <= last; value++ {
		if value.String() == name {
			return &value
		}
	}
	return nil
}

// idText returns an id as JSON holds it, or "" for 0.
func idText(id uint64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatUint(id, 10)
}

// timeText returns "" for the times that stand for never and always.
func timeText(t event.Time) string {
	if !t.InRange() {
		return ""
	}
	return t.String()
}
