package codec_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// The styles of a test workbook, by their numbers.
const testStyles = `<styleSheet><numFmts>
<numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="000\-00\-0000"/>
<numFmt numFmtId="166" formatCode="[$-407]dd\.mm\.yyyy\ hh:mm;@"/><numFmt numFmtId="167" formatCode="#,##0.00\ &quot;days&quot;;[Red]\-#,##0.00"/>
<numFmt numFmtId="168" formatCode="[h]:mm"/><numFmt numFmtId="169" formatCode="General"/></numFmts><cellXfs>
<xf numFmtId="169"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="167"/><xf numFmtId="168"/><xf numFmtId="21"/><xf numFmtId="9"/>
</cellXfs></styleSheet>`

const (
	general = iota
	shortDate
	fiveZeros
	dashed
	germanDate
	money
	elapsed
	timeOfDay
	percent
)

// A testSheet is the XML of a sheet's rows, written out so that no library stands between a test and what Excel saves.
type testSheet struct{ name, state, rows string }

func archive(parts map[string]string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range parts {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_ = w.Close()
	return b.Bytes()
}

func book(properties string, sheets ...testSheet) []byte {
	const officeLinks = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const space, linksTag = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`, `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	parts := map[string]string{
		"_rels/.rels":   linksTag + `<Relationship Id="a" Type="` + officeLinks + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/styles.xml": strings.Replace(testStyles, "<styleSheet", "<styleSheet"+space, 1),
		"xl/sharedStrings.xml": `<sst` + space + `><si><r><t>a_x000D_</t></r><r><t>b</t></r><rPh><t>sound</t></rPh></si>` +
			`<si><t>` + strings.Repeat("x", 30000) + `</t></si></sst>`,
	}
	var list, links string
	for i, s := range sheets {
		list += fmt.Sprintf(`<sheet name=%q state=%q sheetId="%d" r:id="r%[3]d"/>`, s.name, s.state, i+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, i+1, officeLinks)
		parts[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)] = "<worksheet" + space + "><sheetData>" + s.rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = `<workbook` + space + ` xmlns:r="` + officeLinks + `"><workbookPr ` + properties + `/><sheets>` + list + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = linksTag + links + "</Relationships>"
	return archive(parts)
}

func textCell(text string) string { return `<c t="inlineStr"><is><t>` + text + `</t></is></c>` }

func numberCell(stored string, style int) string {
	return fmt.Sprintf(`<c s="%d"><v>%s</v></c>`, style, stored)
}

// sheetRow takes text, or the XML of cells.
func sheetRow(cells ...string) string {
	row := "<row>"
	for _, cell := range cells {
		if !strings.HasPrefix(cell, "<") {
			cell = textCell(cell)
		}
		row += cell
	}
	return row + "</row>"
}

func readBook(workbook []byte, schema event.Schema, dialect codec.Dialect) result {
	return read(bytes.NewReader(workbook), schema, dialect, 0)
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ kind, cell, want, properties, decimal, format string }{
		{kind: "decimal", cell: numberCell("0.30000000000000004", general), want: "0.3"},
		{kind: "decimal", cell: numberCell("1234.5599999999999", money), want: "1234.56"},
		{kind: "decimal", cell: numberCell("1.234", money), want: "1.234"},
		{kind: "decimal", cell: numberCell("1.234", general), decimal: ",", want: "1.234"},
		{kind: "decimal", cell: numberCell("-1.5E-7", general), want: "-0.00000015"},
		{kind: "decimal", cell: numberCell("0.12", percent), want: "0.12"},
		{kind: "decimal", cell: "1.234", want: "!--decimal"},
		{kind: "decimal", cell: "1.234", decimal: ",", want: "1234"},
		{kind: "decimal", cell: "12,50 €", want: "12.5"},
		{kind: "decimal", cell: numberCell("46085", shortDate), want: "!cannot be read as a decimal"},
		{kind: "int", cell: numberCell("2.9999999999999996", general), want: "3"},
		{kind: "int", cell: numberCell("1234567", dashed), want: "1234567"},
		{kind: "float", cell: numberCell("1E+20", general), want: event.FloatValue(1e20).String()},
		{kind: "string", cell: "00123", want: "00123"},
		{kind: "string", cell: ` "a", b `, want: `"a", b`},
		{kind: "string", cell: `<c t="s"><v>0</v></c>`, want: "a\rb"},
		{kind: "string", cell: numberCell("1.234", general), decimal: ",", want: "1.234"},
		{kind: "string", cell: numberCell("123", fiveZeros), want: "00123"},
		{kind: "string", cell: numberCell("1234567", fiveZeros), want: "1234567"},
		{kind: "string", cell: numberCell("1234567", dashed), want: "001-23-4567"},
		{kind: "string", cell: numberCell("1.23456789012345E+14", general), want: "123456789012345"},
		{kind: "string", cell: numberCell("4111111111111110", general), want: "!cell B2 holds a number of more than 15 digits"},
		{kind: "string", cell: numberCell("46085", shortDate), want: "2026-03-04"},
		{kind: "string", cell: numberCell("0.4375", timeOfDay), want: "10:30:00"},
		{kind: "bool", cell: `<c t="b"><v>1</v></c>`, want: "true"},
		{kind: "bool", cell: `<c t="b"><f>1=2</f><v>0</v></c>`, want: "false"},
		{kind: "decimal", cell: `<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>`, want: "0.3"},
		{kind: "string", cell: `<c t="str"><f>"0"&amp;7</f><v>07</v></c>`, want: "07"},
		{kind: "string", cell: `<c t="str"><f>""</f><v></v></c>`, want: "null"},
		{kind: "decimal", cell: `<c><f>1+1</f><v/></c>`, want: "!without its result"},
		{kind: "string", cell: `<c t="e"><v>#REF!</v></c>`, want: `!cell B2 holds the error "#REF!"`},
		{kind: "string", cell: `<c t="e"><v>#N/A</v></c>`, want: "null"},
		{kind: "time", cell: numberCell("46085.416666666664", germanDate), want: "2026-03-04T10:00:00Z"},
		{kind: "time", cell: numberCell("46085.999999999993", shortDate), want: "2026-03-05T00:00:00Z"},
		{kind: "time", cell: numberCell("44623.5", shortDate), properties: `date1904="1"`, want: "2026-03-04T12:00:00Z"},
		{kind: "time", cell: numberCell("59", shortDate), want: "1900-02-28T00:00:00Z"},
		{kind: "time", cell: numberCell("60", shortDate), want: "!no such day"},
		{kind: "time", cell: numberCell("61", shortDate), want: "1900-03-01T00:00:00Z"},
		{kind: "time", cell: numberCell("46085", shortDate), format: "%d/%m/%Y", want: "2026-03-04T00:00:00Z"},
		{kind: "time", cell: numberCell("46085", shortDate), format: "%Y-%d-%m", want: "2026-03-04T00:00:00Z"},
		{kind: "time", cell: `<c t="d"><v>2026-03-04T10:00:00</v></c>`, want: "2026-03-04T10:00:00Z"},
		{kind: "time", cell: numberCell("46085", general), want: "!format its cell as a date"},
		{kind: "time", cell: numberCell("0.5", timeOfDay), want: "!cannot be read as a time"},
		{kind: "duration", cell: numberCell("1.0625", elapsed), want: event.DurationValue(25*time.Hour + 30*time.Minute).String()},
	} {
		schema := fields("ID string", "V "+c.kind+"?")
		schema[1].Format = c.format
		workbook := book(c.properties, testSheet{name: "S", rows: sheetRow("ID", "V", "Unread") + sheetRow("a", c.cell, `<c t="e"><v>#NUM!</v></c>`)})
		want := "2 " + c.want
		if c.want[0] != '!' {
			want = "2 [a, " + c.want + "]"
		}
		readBook(workbook, schema, codec.Dialect{Decimal: c.decimal}).expect(t, want)
	}
}

var paymentRows = sheetRow("ID", "Value") + sheetRow("a", numberCell("1.5", general))

func TestRowsOfASheet(t *testing.T) {
	r := readBook(book("", testSheet{name: "S", rows: sheetRow("Payments\nof March") +
		`<row r="3"><c r="B3" t="inlineStr"><is><t> i
d </t></is></c>` + textCell("VALUE") + textCell("Note") + `</row>` +
		sheetRow("", "a", numberCell("1", general), "x,1,\ny,2,\nz,3,") + `<row r="7" hidden="1"><c/>` + textCell("b") + numberCell("2", general) + `</row>` +
		sheetRow("", "c", "1", "234.50", "slipped") + sheetRow("", "d") + `<row r="5000"><c s="1"/></row>`}), payment, codec.Dialect{})
	r.expect(t, "4 [a, 1, x,1,\ny,2,\nz,3,]", "7 [b, 2, null]", "8 !cell E8 lies past", "9 !Value: a value is required")
	if r.skipped != 1 || r.blank != 2 {
		t.Errorf("skipped %d and blank %d, want 1 and 2", r.skipped, r.blank)
	}
	bare := book("", testSheet{name: "S", rows: sheetRow("a", "1.5") + sheetRow("b", "2")})
	readBook(bare, payment, codec.Dialect{NoHeader: true}).expect(t, "1"+rowA, "2"+rowB)
	readBook(book("", testSheet{name: "S"}), payment, codec.Dialect{}).expect(t)
}

func TestWhichSheetIsRead(t *testing.T) {
	notes, march := testSheet{name: "Notes", rows: sheetRow("ID", "Valeu")}, testSheet{name: "March", rows: paymentRows}
	april := testSheet{name: "April", rows: sheetRow("ID", "Value") + sheetRow("b", "2")}
	old := testSheet{"Old", "hidden", april.rows}
	readBook(book("", notes, old, testSheet{name: "Empty"}, march), payment, codec.Dialect{}).expect(t, "2"+rowA)
	readBook(book("", march, april), payment, codec.Dialect{Sheet: "april"}).expect(t, "2"+rowB)
	readBook(book("", march, old), payment, codec.Dialect{Sheet: "Old"}).expect(t, "2"+rowB)

	long := paymentRows + strings.Repeat(sheetRow("a", "1"), 2000)
	for want, r := range map[string]result{
		`"March", "April" each have the fields`:                   readBook(book("", march, april), payment, codec.Dialect{}),
		`only a hidden sheet has the fields ("Old")`:              readBook(book("", notes, old), payment, codec.Dialect{}),
		`sheet "Notes", no header found: the closest is line 1`:   readBook(book("", notes), payment, codec.Dialect{}),
		`no sheet "May": set ` + "`sheet`" + ` or --sheet to one`: readBook(book("", march), payment, codec.Dialect{Sheet: "May"}),
		"after row 2002, the workbook is damaged":                 readBook(book("", testSheet{name: "S", rows: long + "<row><c>"}), payment, codec.Dialect{}),
		"no .xlsx workbook":                                       readBook(archive(map[string]string{"a.csv": cleanCSV}), payment, codec.Dialect{}),
	} {
		if r.err == nil || !strings.Contains(r.err.Error(), want) {
			t.Errorf("got %v, want %s", r.err, want)
		}
	}
}

func TestAWorkbookIsLimitedWhenUnpacked(t *testing.T) {
	for _, rows := range []string{strings.Repeat(" ", 2<<20), strings.Repeat(sheetRow(`<c t="s"><v>1</v></c>`, "1"), 100)} {
		err := codec.ReadWhole(book("", testSheet{name: "S", rows: paymentRows + rows}), 1<<20, payment, nil, codec.Dialect{}, func(*codec.Record) error { return nil })
		if err == nil || !strings.Contains(err.Error(), "limit of 1.0 MiB when unpacked") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWorkbookGivesWhatWasTyped(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	random, file := rand.New(rand.NewPCG(3, 4)), excelize.NewFile()
	rows, want := [][]any{{"Value", "At"}}, []string(nil)
	for range 500 {
		amount := fmt.Sprintf("%d.%0*d1", random.Int64N(1<<random.IntN(36)), random.IntN(3)+1, random.IntN(10))
		stored, _ := strconv.ParseFloat(amount, 64)
		at := func(zone *time.Location, day, second int) time.Time {
			return time.Date(2026, 1, day, 4, 0, second, 0, zone)
		}
		day, second := random.IntN(3000), random.IntN(20*3600)
		if local := at(berlin, day, second); local.Hour() == at(time.UTC, day, second).Hour() {
			rows, want = append(rows, []any{stored, at(time.UTC, day, second)}), append(want, "["+amount+" "+local.UTC().Format(time.RFC3339)+"]")
		}
	}
	for i := range rows {
		if err := file.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := file.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	err = codec.ReadWhole(saved.Bytes(), 1<<20, fields("Value decimal", "At time"), berlin, codec.Dialect{}, func(r *codec.Record) error {
		if got := fmt.Sprint(r.Row); r.Err != nil || got != want[0] {
			return fmt.Errorf("row %d is %s, %w; want %s", r.Line, got, r.Err, want[0])
		}
		want = want[1:]
		return nil
	})
	if err != nil || len(want) > 0 {
		t.Errorf("%v, with %d rows to go", err, len(want))
	}
}

func FuzzASheetNeverPanics(f *testing.F) {
	f.Add(paymentRows+sheetRow(numberCell("12", dashed), numberCell("1e300", germanDate)), false)
	f.Add(`<row r="2"><c r="C2" t="s"><v>7</v></c></row>`, true)
	f.Fuzz(func(t *testing.T, rows string, noHeader bool) {
		r := readBook(book("", testSheet{name: "S", rows: rows}), payment, codec.Dialect{NoHeader: noHeader})
		for _, row := range r.rows {
			if row[0].IsNull() || row[1].IsNull() {
				t.Fatalf("%v lacks a required value", row)
			}
		}
	})
}
