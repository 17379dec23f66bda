package project

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"example.com/eddy/internal/codec"
)

var anyLine = regexp.MustCompile("[^\r" + lineBreaks + "]*(?:\r\n|[\r" + lineBreaks + "])|[^\r" + lineBreaks + "]+")

// splitLines keeps each line's end.
func splitLines(text string) []string { return anyLine.FindAllString(text, -1) }

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// maxFileStem is how much of a name a new file's has.
const maxFileStem = 80

// PathOf returns the file in which a definition stands or else, but for those that are taken, a new one for it.
func (f *Folder) PathOf(d Definition, taken []string) string {
	if doc := f.document(d); doc != nil {
		return doc.chunk.file.Name
	} else if f.single {
		return f.Path
	}
	dir, rows := f.dir, d.RowsFile()
	if i := slices.IndexFunc(f.Project.Tables, func(t *Table) bool { return t.File.Set() && t.File.Value == rows }); i >= 0 {
		dir = filepath.Dir(f.Project.Tables[i].chunk.file.Name) // It may be a copy of that table.
	}
	stem := d.Kind + "-" + unsafeInFileName.ReplaceAllString(d.Name, "-")
	stem = filepath.Join(dir, strings.TrimRight(stem[:min(len(stem), maxFileStem)], "-"))
	for path, n := stem+".yaml", 2; ; path, n = fmt.Sprintf("%s-%d.yaml", stem, n), n+1 {
		if _, err := os.Lstat(path); err != nil && !slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, path) }) {
			return path
		}
	}
}

// Rewritten returns the bytes of a file with edits, as for [Edit], whose path is that. All else
// in it stays as it is, its encoding and line ends too. They are nil if it is to be removed.
func (f *Folder) Rewritten(path string, edits []Definition) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	coding := encodingOf(raw)
	decoded, err := coding.NewDecoder().Bytes(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	lines, lineEnd := splitLines(string(decoded)), "\n"
	if len(lines) > 0 {
		lineEnd = cmp.Or(lines[0][len(strings.TrimRight(lines[0], "\r\n")):], lineEnd)
	}
	var added []string
	for _, d := range edits {
		doc := f.document(d)
		switch {
		case doc == nil:
			added = append(added, strings.ReplaceAll(d.Source, "\n", lineEnd))
		case newFile(path, raw).text != doc.chunk.file.text:
			return nil, fmt.Errorf("%s has changed since it was read: try again", path)
		case d.Source == "":
			removeChunk(lines, doc.chunk)
		default:
			first, end := doc.lines()
			if hasMarker(doc.chunk.file.line(first), "---") && !strings.HasPrefix(d.Source, "---") {
				d.Source = "---\n" + d.Source
			}
			clear(lines[first-1 : end-1])
			lines[first-1] = strings.ReplaceAll(d.Source, "\n", lineEnd)
		}
	}
	text := strings.Join(lines, "")
	for _, source := range added {
		if text != "" && !strings.HasSuffix(text, lineEnd) {
			text += lineEnd
		}
		if text != "" {
			text += "---" + lineEnd
		}
		text += source
	}
	if strings.Trim(text, "-\r\n ") == "" && !f.single {
		return nil, nil
	}
	encoded, err := coding.NewEncoder().String(text)
	return append([]byte{}, encoded...), err
}

// encodingOf returns the encoding that [newFile] reads those bytes in.
func encodingOf(raw []byte) encoding.Encoding {
	for mark, e := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM, "\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(raw, []byte(mark)) {
			return e
		}
	}
	return encoding.Nop
}

// removeChunk empties a document's lines, and one of the markers beside it.
func removeChunk(lines []string, c chunk) {
	bare := func(number int) bool {
		return number >= 1 && number <= len(lines) && strings.TrimSpace(lines[number-1]) == "---"
	}
	clear(lines[c.first-1 : min(c.end-1, len(lines))])
	switch {
	case hasMarker(c.file.line(c.first), "---"):
	case bare(c.first - 1):
		lines[c.first-2] = ""
	case bare(c.end):
		lines[c.end-1] = ""
	}
}

// RowsFile returns the path of a table's file as it is written, or "".
func (d Definition) RowsFile() string {
	if d.Kind != "table" {
		return ""
	}
	s, _ := newLoader("").definition(d)
	return s.text("file").Value
}

var rowsExtensions = []string{".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"}

// RowsPath returns where the file is of a table that stands in a file, and the rows that the folder has read from
// there, if any. As the definition may be anybody's, only a visible file of data inside the project may be written.
func (f *Folder) RowsPath(d Definition, standsIn string) (path, rows string, writable bool) {
	pathOf := func(document, file string) string {
		return filepath.Join(filepath.Dir(document), filepath.FromSlash(file))
	}
	path = pathOf(standsIn, d.RowsFile())
	for _, t := range f.Project.Tables {
		if t.File.Set() && pathOf(t.chunk.file.Name, t.File.Value) == path && (rows == "" || t.Name.Value == d.Name) {
			rows = t.Definition().Rows
		}
	}
	inside, err := filepath.Rel(f.dir, path)
	hidden := strings.Contains("/"+filepath.ToSlash(inside), "/.")
	return path, rows, err == nil && filepath.IsLocal(inside) && !hidden && slices.Contains(rowsExtensions, strings.ToLower(filepath.Ext(path)))
}

// FileText returns a text for the table's file from which its rows are read as they are.
// That fails where its dialect or its fields' formats are other than Eddy writes.
func (t *Table) FileText() (text string, ok bool) {
	if text = strings.TrimLeft(portableRows(t)(), "\n"); !t.fileIsJSON() {
		text = t.csvText()
	}
	read := *t
	read.Rows = nil
	a := &assembler{loader: newLoader("")}
	err := a.readRowsIn(&rowSet{Table: &read, lines: map[string]int{}}, strings.NewReader(text), nil)
	return text, err == nil && portableRows(&read)() == portableRows(t)()
}

func (t *Table) csvText() string {
	var text strings.Builder
	w, encoder := csv.NewWriter(&text), codec.NewEncoder(t.Schema)
	if delimiter := []rune(strings.Replace(t.CSV.Delimiter, "tab", "\t", 1)); len(delimiter) == 1 {
		w.Comma = delimiter[0]
	}
	var records [][]string
	if !t.CSV.NoHeader {
		records = append(records, encoder.Columns())
	}
	for _, row := range t.Rows {
		var cells []string
		for cell := range encoder.Cells(row) {
			cells = append(cells, string(cell))
		}
		records = append(records, cells)
	}
	_ = w.WriteAll(records) // What is missing shows when it is read back.
	return text.String()
}
