package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestADraftFromAWorkbook(t *testing.T) {
	dir := t.TempDir()
	path, project := filepath.Join(dir, "payments.xlsx"), filepath.Join(dir, "p")
	book := excelize.NewFile()
	day := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	fill := func(sheet string, rows ...[]any) {
		_, err := book.NewSheet(sheet)
		must(t, err)
		for i, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			must(t, book.SetSheetRow(sheet, cell, &row))
		}
		must(t, book.SaveAs(path))
	}
	fill("Sheet1", []any{"Notes"}, []any{"March only"})
	fill("March", []any{"Card payments"}, nil, []any{"Customer no", "Booked", "Amount", "Note"},
		[]any{"00123", day, 1.234}, []any{"00123", day, 2, "x"}, []any{"00123", day, 0.5})

	succeed(t, eddy(t, "init", project, "--from", path))
	events, err := os.ReadFile(filepath.Join(project, "events.yaml"))
	must(t, err)
	wantText(t, string(events), "csv: {sheet: \"March\"}\nfields:\n  CustomerNo: string\n  Booked: time\n  Amount: decimal\n  Note: string?\n")
	succeed(t, eddy(t, "test", project))
	alerts, _ := succeed(t, eddy(t, "run", project, path))
	wantText(t, alerts, `"time":"2026-03-04T10:00:00Z","data":{"CustomerNo":"00123","Count":3,"Total":3.734}`)

	fill("April", []any{"Booked", "Amount"}, []any{day, 1})
	start(t, eddy(t, "init", filepath.Join(dir, "q"), "--from", path)).ends(1, `"March", "April" each have rows`, "--sheet")
}
