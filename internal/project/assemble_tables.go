package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/suggest"
)

// maxBadRows is how many rows of one table's file are reported.
const maxBadRows = 100

var keyKinds = []event.Kind{event.KindString, event.KindInt, event.KindDecimal, event.KindFloat, event.KindBool, event.KindTime, event.KindDuration}

func (a *assembler) table(t *Table) {
	n := t.root
	t.Zone, t.CSV, t.File = n.zone("zone"), dialect(n.get("csv")), n.text("file")
	l := a.fields(lineage{broken: n.get("fields") == nil}, n.get("fields"), t.Zone)
	t.Schema, t.Broken = l.schema, t.Broken || l.broken
	for _, name := range n.texts("key") {
		if _, ok := a.fieldOf(l, "key", name, keyKinds...); ok {
			t.Key = append(t.Key, name)
		} else {
			t.Broken = true
		}
	}
	a.remote(t)
	if t.Broken {
		return
	}
	if read := a.loader.tables[n]; read != nil && event.ObjectOf(read.Schema).Equal(event.ObjectOf(t.Schema)) {
		t.Rows, t.rows = read.Rows, read.rows
		return
	}
	rows := rowSet{Table: t, lines: map[string]int{}}
	switch {
	case t.File.Set() && a.detached:
	case t.File.Set() && t.rows != nil:
		a.uploadedRows(&rows, t.rows())
	case t.File.Set():
		a.doubt(func() { a.readRows(&rows) })
		t.rows = portableRows(t)
	case n.has("rows"):
		decoder, row := codec.NewDecoder(t.Schema, t.Zone), make([]event.Value, len(t.Schema))
		for _, item := range n.list("rows") {
			if err := rows.add(row, item.Pos.Line, decoder.JSON(item.data().JSON(), row)); err != nil {
				a.Add(item.Pos, 1, err.Error(), "")
			}
		}
	}
	a.loader.tables[n] = t
}

var placeholder = regexp.MustCompile(`\{([^{}]*)\}`)

// remote reads the keys of a table that lives elsewhere.
func (a *assembler) remote(t *Table) {
	n := t.root
	t.Connection, t.Query, t.Path, t.Cache = n.text("connection"), n.text("query"), n.text("path"), n.duration("cache")
	if !n.has("connection") {
		if i := slices.IndexFunc(n.keys, func(k Text) bool { return k.Value == "query" || k.Value == "path" || k.Value == "cache" }); i >= 0 && !n.partial {
			a.At(n.keys[i], n.keys[i].Value+" is for a table that lives elsewhere", "add connection:, or use file: for rows on disk")
		}
		return
	}
	c := a.connectionOf(t.Connection, "postgres", "http")
	if c == nil {
		return
	}
	needed, other := "query", "path"
	if c.HTTP != nil {
		needed, other = other, needed
	}
	switch {
	case n.has(other):
		a.At(n.key(other), fmt.Sprintf("a table on %s connection has no %s", article(c.Type()), other), "use "+needed)
	case !n.has(needed) && !n.partial:
		a.At(t.Connection, fmt.Sprintf("a table on %s connection needs %s", article(c.Type()), needed), "add "+needed+":")
	case !t.Broken && c.HTTP != nil:
		a.checkPlaceholders(t)
	case !t.Broken:
		a.checkParameters(t.Query, len(t.Key), "field of the key")
	}
}

// checkPlaceholders sees that a path holds the whole key: without it, every key would get one row.
func (a *assembler) checkPlaceholders(t *Table) {
	key := values(t.Key)
	for _, at := range placeholder.FindAllStringSubmatchIndex(t.Path.Value, -1) {
		if name := t.Path.Value[at[2]:at[3]]; !slices.Contains(key, name) {
			a.Within(t.Path, at[2], len(name), quote(name)+" is not a field of the table's key", suggest.Fix(name, key))
			return
		}
	}
	for _, name := range key {
		if !strings.Contains(t.Path.Value, "{"+name+"}") {
			a.At(t.Path, "the path leaves out the key's field "+name, "write {"+name+"} where its value goes")
		}
	}
}

// sqlParameter matches a parameter, or else a string or comment in which there is none.
var sqlParameter = regexp.MustCompile(`'[^']*'|"[^"]*"|--.*|\$([0-9]+)`)

func (a *assembler) checkParameters(query Text, given int, each string) {
	highest := 0
	for _, m := range sqlParameter.FindAllStringSubmatch(query.Value, -1) {
		number, _ := strconv.Atoi(m[1]) // 0 for a string or comment.
		highest = max(highest, number)
	}
	if highest != given {
		a.At(query, fmt.Sprintf("the query takes %s, and is given %d", plural(highest, "parameter"), given), "write $1, $2 and so on, one for each "+each)
	}
}

// A rowSet gathers a table's rows, each with a key of its own.
type rowSet struct {
	*Table
	lines map[string]int // Where each key was first.
}

// add takes a copy of a row that was decoded with that error. Its own errors
// hold no key, which may be sensitive.
func (s *rowSet) add(row []event.Value, line int, err error) error {
	if err != nil {
		return fmt.Errorf("bad row of %s: %w", s.Name.Value, err)
	}
	var key []byte
	for _, name := range s.Key {
		v := row[s.Schema.Index(name.Value)]
		if v.IsNull() {
			return fmt.Errorf("this row of %s has no %s, which its key needs", s.Name.Value, name.Value)
		}
		key = strconv.AppendQuote(key, v.String())
	}
	if first, ok := s.lines[string(key)]; ok {
		return fmt.Errorf("this row of %s has the same key as the one at line %d", s.Name.Value, first)
	}
	s.lines[string(key)], s.Rows = line, append(s.Rows, event.CloneRow(row))
	return nil
}

func (a *assembler) readRows(rows *rowSet) {
	if a.dir == "" {
		a.At(rows.File, "a table's file is read only from a project on disk", "write the rows inline, or send the project with `eddy apply`")
		return
	}
	path := filepath.Join(filepath.Dir(rows.File.Pos.File.Name), filepath.FromSlash(rows.File.Value))
	inside, err := filepath.Rel(a.dir, path)
	if err != nil || filepath.IsAbs(rows.File.Value) || !filepath.IsLocal(inside) {
		a.At(rows.File, "a table's file must be inside the project", "move it there, and give its path from this document")
		return
	}
	switch err := a.readRowsFrom(rows, inside, &File{Name: path}); {
	case errors.Is(err, fs.ErrNotExist):
		a.At(rows.File, "there is no file "+path, "give its path from this document's folder")
	case err != nil:
		a.At(rows.File, fmt.Sprintf("cannot read %s: %v", path, err), "")
	}
}

func (a *assembler) readRowsFrom(rows *rowSet, inside string, file *File) error {
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(inside); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file") // Opening a pipe would wait for ever.
	} else if err == nil && info.Size() == 0 && !rows.fileIsJSON() && !rows.CSV.NoHeader { // Or every lookup would miss in silence.
		return errors.New("it is empty, as after a failed export: export it again or, for a table without rows, give it its header")
	}
	f, err := root.Open(inside)
	if err != nil {
		return err
	}
	defer f.Close()
	return a.readRowsIn(rows, f, file)
}

func (t *Table) fileIsJSON() bool {
	return strings.Contains(strings.ToLower(filepath.Ext(t.File.Value)), "json")
}

func (a *assembler) readRowsIn(rows *rowSet, text io.Reader, file *File) error {
	source, err := codec.Open(text, rows.Schema, rows.Zone, rows.CSV)
	if err != nil {
		return err
	}
	bad := 0
	return source.Each(source.NewReader(), func(record *codec.Record) error {
		if err := rows.add(record.Row, record.Line, record.Err); err != nil {
			if bad++; bad > maxBadRows {
				return fmt.Errorf("it has more than %d bad rows", maxBadRows)
			}
			a.Add(Pos{file, record.Line, 1}, 1, err.Error(), "")
		}
		return nil
	})
}

func values(texts []Text) []string {
	all := make([]string, len(texts))
	for i, t := range texts {
		all[i] = t.Value
	}
	return all
}
