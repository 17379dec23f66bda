package intake

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
)

// maxRowProblems is how many problems of a table's rows are listed.
const maxRowProblems = 1000

// maxWorkbookBytes holds a workbook, unpacked, to the limit of a request.
const maxWorkbookBytes = 64 << 20

// RowProblem is one reason why a table's rows cannot be written.
type RowProblem struct {
	Row, Line int // From 1.
	Message   string
}

// RowProblems is the error of a body in which some rows are bad.
type RowProblems struct {
	Listed []RowProblem
	// BadRows counts them all, listed or not.
	BadRows int
}

// Error says how many rows are bad.
func (p *RowProblems) Error() string {
	return fmt.Sprintf("nothing was written, because %d of the rows cannot be read: correct them, and send all again", p.BadRows)
}

// Rows reads all the rows of a table in JSON, JSON Lines, CSV or a workbook, or none.
// What is set in dialect goes over the table's own. With keysOnly, other fields are left null.
func Rows(t *project.Table, body []byte, dialect codec.Dialect, keysOnly bool) (rows [][]event.Value, err error) {
	if isBlank(body) {
		return nil, errEmpty
	}
	var schema event.Schema
	var slots []int
	for slot, f := range t.Schema {
		if isKey := slices.ContainsFunc(t.Key, func(key project.Text) bool { return key.Value == f.Name }); isKey || !keysOnly {
			f.Optional = f.Optional && !isKey
			schema, slots = append(schema, f), append(slots, slot)
		}
	}
	var problems RowProblems
	count := 0
	err = codec.ReadWhole(body, maxWorkbookBytes, schema, t.Zone, dialect.Over(t.CSV), func(r *codec.Record) error {
		if count++; count > MaxRecords {
			return errTooMany
		}
		if r.Err != nil {
			problems.BadRows++
			messages := problemsOf(r.Err)
			for _, message := range messages[:min(len(messages), maxRowProblems-len(problems.Listed))] {
				problems.Listed = append(problems.Listed, RowProblem{count, r.Line, message})
			}
			return nil
		}
		row := make([]event.Value, len(t.Schema))
		for i, slot := range slots {
			row[slot] = r.Row[i].Clone() // A table keeps its rows, and must not keep the body.
		}
		rows = append(rows, row)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case problems.BadRows > 0:
		return nil, &problems
	}
	return rows, nil
}
