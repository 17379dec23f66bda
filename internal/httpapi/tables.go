package httpapi

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/httpapi/stream"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Table describes a table.
type Table struct {
	Name   string         `json:"name"`
	Key    []string       `json:"key"`
	Remote bool           `json:"remote" doc:"Its rows live behind a connection, and cannot be read or written here."`
	Fields []stream.Field `json:"fields"`
}

// Tables lists the tables.
type Tables struct {
	Tables []Table `json:"tables"`
}

// Rows is a page of a table's rows.
type Rows struct {
	Rows []Object `json:"rows"`
	Cursor
}

// Written counts the rows of a call that wrote or deleted them.
type Written struct {
	Rows    int `json:"rows"`
	Existed int `json:"existed" doc:"Those whose key had a row before."`
}

// RowKey names one row.
type RowKey struct {
	Key []string `query:"key,explode" doc:"One row's key: give it once for each of the key's fields, in their order."`
}

type rowsInput struct {
	Named
	RowKey
	Page
}

type upsertInput struct {
	Named
	Dialect
	OnlyNew bool `query:"onlyNew" doc:"Replace no row: if a key has one, the answer is 409 and nothing is written."`
}

type deleteInput struct {
	Named
	RowKey
	Dialect
}

func (a *API) routeTables() {
	const rows = "/v1/tables/{name}/rows"
	handle(a, route{id: "listTables", pattern: "GET /v1/tables", who: readers, summary: "Describe the tables"},
		func(*exchange, *none) (Tables, error) {
			return Tables{each(a.node.Project().Tables, func(t *project.Table) Table {
				return Table{t.Name.Value, keyNames(t), t.Connection.Set(), stream.FieldsOf(t.Schema)}
			})}, nil
		})
	cursors := newSealer()
	files := content{"text/csv": text(), workbookType: {Type: huma.TypeString, Format: "binary"}}
	handle(a, route{id: "listRows", pattern: "GET " + rows, who: readers, summary: "List a table's rows, or the one with a key"},
		func(x *exchange, in *rowsInput) (Rows, error) { return a.rows(x, in, cursors) })
	handle(a, route{
		id: "upsertRows", pattern: "POST " + rows, who: operators, summary: "Write rows, all or none",
		body: records("Whole rows.", schemaOf[Object](a), files),
	}, func(x *exchange, in *upsertInput) (Written, error) {
		how := node.UpsertRows
		if in.OnlyNew {
			how = node.InsertRows
		}
		return a.writeRows(x, in.Name, nil, &in.Dialect, how)
	})
	keys := records("Rows, of which only the keys are read, unless key is given.", schemaOf[Object](a), files)
	keys.Required = false
	handle(a, route{id: "deleteRows", pattern: "DELETE " + rows, who: operators, summary: "Delete rows by their keys, all or none", body: keys},
		func(x *exchange, in *deleteInput) (Written, error) {
			return a.writeRows(x, in.Name, in.Key, &in.Dialect, node.DeleteRows)
		})
}

func keyNames(t *project.Table) []string {
	return each(t.Key, func(name project.Text) string { return name.Value })
}

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

func (a *API) rows(x *exchange, in *rowsInput, cursors sealer) (Rows, error) {
	t, err := a.node.Table(in.Name)
	if err != nil {
		return Rows{}, err
	}
	var rows [][]event.Value
	var after, next []byte
	if in.Key != nil {
		rows, err = a.row(x, t, in.Key)
	} else if after, err = cursors.open(t.Name, in.After); err == nil {
		rows, next, err = a.node.Rows(t, after, in.Limit)
	}
	encoder := codec.NewEncoder(t.Schema)
	return Rows{each(rows, func(row []event.Value) Object {
		if x.view().masked {
			row = t.Schema.Masked(row)
		}
		return Object{encoder.AppendJSON(nil, row)}
	}), Cursor{cursors.seal(t.Name, next)}}, err
}

// row returns the one row that has a key, or none.
func (a *API) row(x *exchange, t *strategy.Table, key []string) ([][]event.Value, error) {
	if x.view().masked && slices.ContainsFunc(t.Key, func(slot int) bool { return t.Schema[slot].Sensitive }) {
		return nil, huma.Error403Forbidden("the key of " + t.Name + " is sensitive: look a row up with the role operator")
	}
	like, err := a.parseKey(t, key)
	if err != nil {
		return nil, err
	}
	row, err := a.node.Row(t, like)
	if row == nil {
		return nil, err
	}
	return [][]event.Value{row}, nil
}

// parseKey returns a row that has only its key.
func (a *API) parseKey(t *strategy.Table, key []string) (row []event.Value, err error) {
	document := a.node.Project().Table(t.Name)
	if len(key) != len(t.Key) {
		return nil, invalid("the key of %s is %s: give key once for each field", t.Name, strings.Join(keyNames(document), ", "))
	}
	row = make([]event.Value, len(t.Schema))
	for i, slot := range t.Key {
		if row[slot], err = codec.ParseValue(&t.Schema[slot], key[i], document.Zone); err != nil {
			return nil, invalid("%s: %v", t.Schema[slot].Name, err)
		}
	}
	return row, nil
}

func (a *API) writeRows(x *exchange, name string, key []string, d *Dialect, how node.RowWrite) (Written, error) {
	remove := how == node.DeleteRows
	t, err := a.node.Table(name)
	if err != nil {
		return Written{}, err
	}
	rows, err := decodeBody(x, func(body []byte) ([][]event.Value, error) {
		switch {
		case key != nil && len(body) == 0:
			row, err := a.parseKey(t, key)
			return [][]event.Value{row}, err
		case remove && (key != nil || len(body) == 0):
			return nil, invalid("say which rows to delete: give either key, or their keys in the body")
		}
		rows, err := intake.Rows(a.node.Project().Table(name), body, d.dialect(), remove)
		if bad, ok := errors.AsType[*intake.RowProblems](err); ok {
			err = huma.Error422UnprocessableEntity(bad.Error(), each(bad.Listed, func(p intake.RowProblem) error {
				return &huma.ErrorDetail{Location: fmt.Sprintf("row %d, on line %d", p.Row, p.Line), Message: p.Message}
			})...)
		}
		return rows, err
	})
	if err != nil {
		return Written{}, err
	}
	if err := a.settle(x.context()); err != nil { // Or the rows could overtake events that have yet to cross.
		return Written{}, err
	}
	existed, err := a.node.WriteRows(x.token.Name, t, rows, how)
	if err != nil {
		return Written{}, err
	}
	return Written{len(rows), existed}, a.settle(x.context())
}

// A sealer encrypts cursors, which hold a row's key and so may be sensitive. They last until a restart.
type sealer struct{ cipher.AEAD }

func newSealer() sealer {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // None of these can fail with a key of this length.
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}
}

func (s sealer) seal(table string, cursor []byte) string {
	if cursor == nil {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(s.Seal(nil, nil, cursor, []byte(table)))
}

func (s sealer) open(table, text string) ([]byte, error) {
	if text == "" {
		return nil, nil
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(text)
	cursor, err := s.Open(nil, nil, sealed, []byte(table))
	if err != nil {
		return nil, errCursor
	}
	return cursor, nil
}
