package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

const pricedPayments = `
{kind: event, name: Payment, id: ID, time: Time, zone: Europe/Berlin, fields: {ID: string, Who: string, Value: decimal, Time: time}}
---
{kind: table, name: Rates, key: Who, file: book.xlsx, fields: {Who: string, Rate: decimal}}
---
kind: strategy
name: Priced
from: Payment
steps: [{lookup: Rates, key: Who, as: Found}]
emit: {fields: {ID: ID, Fee: Value * Found.Rate}}
`

// saveWorkbook returns a workbook with those sheets.
func saveWorkbook(t *testing.T, sheets map[string][][]any) string {
	t.Helper()
	book := excelize.NewFile()
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		must(t, err)
		for i := range rows {
			must(t, book.SetSheetRow(name, fmt.Sprint("A", i+1), &rows[i]))
		}
	}
	saved, err := book.WriteToBuffer()
	must(t, err)
	return saved.String()
}

func TestEveryReaderOfFilesTakesAWorkbook(t *testing.T) {
	t.Parallel()
	tenth, at := 0.1, time.Date(2026, time.March, 4, 10, 0, 0, 0, time.UTC)
	book := saveWorkbook(t, map[string][][]any{
		"March": {{"Payments"}, {}, {"id", " Who ", "Value", "Time"}, {"007", "c1", tenth + 0.2, at}},
		"Rates": {{"Who", "Rate"}, {"c1", 1.234}},
	})
	project := file(t, "p.yaml", pricedPayments)
	path := filepath.Join(filepath.Dir(project), "book.xlsx")
	must(t, os.WriteFile(path, []byte(book), 0o600))

	want := []string{`Priced 2026-03-04T09:00:00Z {"ID":"007","Fee":0.3702}`}
	wantRows(t, runRows(t, project, path), want)
	compared, _ := succeed(t, eddy(t, "backtest", project, path, "--against", project))
	wantText(t, compared, "Priced")
	s := serve(t, project, t.TempDir())
	tried, _ := succeed(t, s.clientCommand("trial", "Priced", path))
	wantText(t, tried, "0.3702")
	s.client("send", path).ends(0, "1 row = 1 accepted")
	wantRows(t, rowsOf(s.events("event=Priced")), want)

	years := saveWorkbook(t, map[string][][]any{"Old": {{"Who", "Rate"}, {"c2", 1}}, "New": {{"Who", "Rate"}, {"c2", 2.125}}})
	for route, cause := range map[string]string{"/v1/tables/Rates/rows": "each have the fields", "/v1/streams/Payment": "eddy send"} {
		status, answer, err := s.try(http.MethodPost, route, years)
		must(t, err)
		wantEqual(t, route, status, http.StatusBadRequest)
		wantText(t, answer, cause)
	}
	s.call(http.MethodPost, "/v1/tables/Rates/rows?sheet=New", years)
	wantText(t, s.call(http.MethodGet, "/v1/tables/Rates/rows", ""), `{"Who":"c2","Rate":2.125}`)
}

func TestALateDecimalCommaLetsNoWrongAmountIn(t *testing.T) {
	t.Parallel()
	project := file(t, "p.yaml", "{kind: event, name: Payment, fields: {Value: decimal}}\n---\n{kind: strategy, name: Large, from: Payment, steps: [{filter: Value > 1}]}")
	text := "Value\tNote\n1.234\t\n" + strings.Repeat("1\t"+strings.Repeat("x", 1000)+"\n", 2000) + "12,5\t\n"
	path, cause := file(t, "late.tsv", text), "line 2003 has an amount with a decimal comma, and so the one like 1.234 on line 2"

	run := start(t, eddy(t, "run", project, path)).ends(1, cause, "--decimal")
	wantEqual(t, "the output", run.stdout.String(), "")
	settled, _ := succeed(t, eddy(t, "run", project, path, "--decimal", ","))
	wantText(t, settled, `{"Value":1234}`)

	s := serve(t, project, t.TempDir())
	s.client("send", path).ends(1, cause)
	s.client("trial", "Large", file(t, "short.tsv", "Value\tNote\n1.234\t\n12,5\t\n")).ends(1, "line 2", "--decimal")
	_, answer, err := s.try(http.MethodPost, "/v1/streams/Payment", text)
	must(t, err)
	wantText(t, answer, cause)
	wantEqual(t, "the events received", len(s.events("event=Payment")), 0)
}
