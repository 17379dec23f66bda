package starter

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-faster/jx"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// maxColumns is how many names a file may have, at all levels. More are most likely data.
const maxColumns = 1000

var errTooManyColumns = errors.New("it has more than 1,000 different names, as when an object's keys are data: draft from a file with fewer")

// A survey is what all the records of a file have shown.
type survey struct {
	codec.Outline
	root    column
	columns int
	// line and hash are those of the record in hand.
	line int
	hash uint64
}

// A column is one place in the records: a CSV column, a JSON key, or the items of a list.
type column struct {
	name  string // As in the file.
	place int    // In a CSV file, if the name does not tell it from the others.

	objects, lists int
	members        []*column
	item           *column
	scalars
}

func (c *column) count() int { return c.objects + c.lists + c.filled }

func surveyFile(path string, dialect codec.Dialect) (*survey, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &survey{}
	if s.Outline, err = codec.ReadOutline(file, dialect); err != nil {
		return nil, err
	} else if len(s.Columns) > maxColumns {
		return nil, errTooManyColumns
	}
	schema, cells := s.csvColumns()
	var broken error
	err = eachRecord(path, schema, s.Dialect, func(r *codec.Record) error {
		s.line, s.hash = r.Line, xxhash.Sum64(r.Raw)
		switch {
		case r.Err != nil:
			broken = cmp.Or(broken, fmt.Errorf("at line %d, %w", r.Line, r.Err))
		case s.Columns == nil:
			return s.addJSON(&s.root, jx.DecodeBytes(r.Raw))
		case !isTotals(r.Row):
			return s.addRow(cells, r.Row)
		}
		return nil
	})
	if err == nil && s.root.objects == 0 {
		err = cmp.Or(broken, errors.New("it has no rows to tell the fields' types by: draft from a file that has some"))
	}
	return s, err
}

// csvColumns returns a schema that reads each cell as text, and the column of each of its fields.
func (s *survey) csvColumns() (schema event.Schema, columns []*column) {
	for i, name := range s.Columns {
		f := event.Field{Name: "column " + strconv.Itoa(i+1), Column: name, Type: event.Type{Kind: event.KindString}, Optional: true}
		twin := func(other string) bool { return codec.SameName(name, other) }
		if twin("") || slices.ContainsFunc(s.Columns[:i], twin) || slices.ContainsFunc(s.Columns[i+1:], twin) {
			f.Column, f.ColumnNumber = "", i+1
		}
		schema, columns = append(schema, f), append(columns, &column{name: name, place: f.ColumnNumber})
	}
	s.root.members = columns
	return schema, columns
}

var totalsLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale):?$`)

// isTotals reports whether a row is a spreadsheet's sum. To make the fields fit it would count every amount twice.
func isTotals(row []event.Value) bool {
	first := slices.IndexFunc(row, func(v event.Value) bool { return !v.IsNull() })
	return first >= 0 && totalsLabel.MatchString(row[first].Str()) && slices.ContainsFunc(row, event.Value.IsNull)
}

func (s *survey) addRow(columns []*column, row []event.Value) error {
	s.root.objects++
	for i, c := range columns {
		if row[i].IsNull() {
			continue
		}
		if cell := row[i].Str(); (cell[0] == '{' || cell[0] == '[') && jx.Valid([]byte(cell)) {
			if err := s.addJSON(c, jx.DecodeStr(cell)); err != nil {
				return err
			}
		} else {
			c.add(s, cell, jx.Invalid)
		}
	}
	return nil
}

func (s *survey) addJSON(c *column, d *jx.Decoder) error {
	switch form := d.Next(); form {
	case jx.Object:
		c.objects++
		return d.Obj(func(d *jx.Decoder, name string) error {
			i := slices.IndexFunc(c.members, func(m *column) bool { return m.name == name })
			if i < 0 {
				i = slices.IndexFunc(c.members, func(m *column) bool { return codec.SameName(m.name, name) })
			}
			if i < 0 {
				if s.columns++; s.columns > maxColumns {
					return errTooManyColumns
				}
				i, c.members = len(c.members), append(c.members, &column{name: name})
			}
			return s.addJSON(c.members[i], d)
		})
	case jx.Array:
		if c.lists++; c.item == nil {
			c.item = &column{name: c.name}
		}
		return d.Arr(func(d *jx.Decoder) error { return s.addJSON(c.item, d) })
	case jx.Null:
		c.nulls++
		return d.Null()
	case jx.String:
		text, err := d.Str()
		c.add(s, text, form)
		return err
	default:
		raw, err := d.Raw()
		c.add(s, strings.TrimSpace(string(raw)), form)
		return err
	}
}
