package postgres

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// bind returns the text of each parameter, which the database reads as the type that the statement has for it.
func bind(ctx context.Context, session *pgconn.PgConn, query string, fields event.Schema, values []event.Value) ([][]byte, error) {
	params := make([][]byte, len(fields))
	var described *pgconn.StatementDescription
	for i, f := range fields {
		var err error
		array := false
		if values[i].Kind() == event.KindList {
			if described == nil {
				if described, err = session.Prepare(ctx, "", query, nil); err != nil {
					return nil, err
				}
			}
			if i < len(described.ParamOIDs) { // Or else the statement will be refused.
				array, err = isArray(ctx, session, described.ParamOIDs[i])
			}
		}
		switch {
		case err != nil:
			return nil, err
		case array:
			params[i] = appendArray(nil, f.Type, values[i])
		case !values[i].IsNull():
			params[i] = appendText([]byte{}, f.Type, values[i]) // Only nil is null.
		}
	}
	return params, nil
}

// isArray asks the database, which alone knows its own enums and domains.
func isArray(ctx context.Context, session *pgconn.PgConn, oid uint32) (bool, error) {
	const query = "select from pg_catalog.pg_type where oid = $1 and typcategory = 'A'"
	tag, err := session.ExecParams(ctx, query, [][]byte{strconv.AppendUint(nil, uint64(oid), 10)}, nil, nil, nil).Close()
	return tag.RowsAffected() > 0, err
}

func appendText(b []byte, t event.Type, v event.Value) []byte {
	switch v.Kind() {
	case event.KindDuration:
		return codec.AppendISODuration(b, v.Duration())
	case event.KindList, event.KindObject:
		return codec.AppendValue(b, t, v)
	}
	return v.Append(b)
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArray(b []byte, t event.Type, list event.Value) []byte {
	b = append(b, '{')
	for i, item := range list.Items() {
		if i > 0 {
			b = append(b, ',')
		}
		switch item.Kind() {
		case event.KindNull:
			b = append(b, "NULL"...)
		case event.KindList:
			b = appendArray(b, t.Item.Type, item)
		default:
			b = append(append(append(b, '"'), arrayEscapes.Replace(string(appendText(nil, t.Item.Type, item)))...), '"')
		}
	}
	return append(b, '}')
}
