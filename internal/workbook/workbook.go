// Package workbook reads the cells of an Excel workbook (.xlsx) as Excel shows them at full precision.
//
// Nothing is calculated: a formula is its saved result. Nothing is written to
// disk. A sheet that cannot be read to its end fails, and never just stops.
//
// Excelize opens the workbook and reads its sheet list, styles and strings. Rows
// are decoded here, as its own iterator tells neither a cell's type nor a broken sheet.
package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/xuri/excelize/v2"
)

// Magic is how a workbook starts, like any zip archive.
const Magic = "PK\x03\x04"

// MaxColumns is how many columns a sheet has.
const MaxColumns = excelize.MaxColumns

// Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool

	book *book
	xml  []byte
}

type book struct {
	file     *excelize.File
	formats  []format // By style.
	from1904 bool
}

var errNotWorkbook = errors.New("the file is a zip archive but no .xlsx workbook: unpack it or, if it is .xlsb, .ods or .numbers, save it as .xlsx or CSV")

// Open returns the sheets of the workbook in r, which may take limit bytes, packed or unpacked.
func Open(r io.Reader, limit int64) ([]Sheet, error) {
	packed, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read: %w", err)
	}
	if err := checkArchive(packed, limit); err != nil {
		return nil, err
	}
	// With equal limits, no part goes to a temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
	if err != nil {
		return nil, damaged(err)
	}
	if file.WorkBook == nil || len(file.WorkBook.Sheets.Sheet) == 0 {
		return nil, errNotWorkbook
	}
	b := &book{file: file, formats: formatsOf(file), from1904: file.WorkBook.WorkbookPr != nil && file.WorkBook.WorkbookPr.Date1904}
	sheets, err := b.sheets()
	if err == nil {
		err = b.loadStrings(sheets[0].Name)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return sheets, nil
}

// checkArchive trusts the sizes that the archive states, since reading a part fails once it passes its own.
func checkArchive(packed []byte, limit int64) error {
	if int64(len(packed)) > limit {
		return TooLarge(limit)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return damaged(err)
	}
	room, verdict := uint64(limit), errNotWorkbook
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return TooLarge(limit)
		}
		if room -= part.UncompressedSize64; strings.HasSuffix(part.Name, "workbook.xml") {
			verdict = nil
		}
	}
	return verdict
}

// TooLarge is the error of a workbook past that limit.
func TooLarge(limit int64) error {
	return fmt.Errorf("the workbook is larger than the limit of %s when unpacked: save the sheet as CSV, or split it", humanize.IBytes(uint64(limit)))
}

// damaged does not wrap err, which may be an [io.EOF] that callers would take for the end.
func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged or cut short: copy it again, or save it anew as .xlsx (%s)", err.Error())
}

func (b *book) part(name string) []byte {
	stored, _ := b.file.Pkg.Load(name)
	content, _ := stored.([]byte)
	return content
}

func (b *book) sheets() (sheets []Sheet, err error) {
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.Unmarshal(b.part("xl/_rels/workbook.xml.rels"), &links); err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for _, link := range links.Relationship {
		name, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		parts[link.ID] = name
	}
	for _, s := range b.file.WorkBook.Sheets.Sheet {
		content := b.part(parts[s.ID])
		if content == nil {
			return nil, fmt.Errorf("the sheet %q is missing", s.Name)
		}
		sheets = append(sheets, Sheet{Name: s.Name, Hidden: s.State != "" && s.State != "visible", book: b, xml: content})
	}
	return sheets, nil
}

// loadStrings fills file.SharedStrings, which Excelize does when it is first asked for a row.
func (b *book) loadStrings(sheet string) error {
	rows, err := b.file.Rows(sheet)
	if err != nil {
		return err
	}
	_, err = rows.Columns(excelize.Options{RawCellValue: true})
	return errors.Join(err, rows.Close())
}
