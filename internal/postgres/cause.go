package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/eddy/internal/remote"
)

// cause puts a failure in words of our own, since PostgreSQL's quote values, users and addresses.
func cause(err error, timeout time.Duration) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		return remote.Cause(err, timeout, "the exchange broke down: check that the URL leads to PostgreSQL, and its sslmode")
	}
	class := refusal.Code[:min(2, len(refusal.Code))]
	text := cmp.Or(conditions[refusal.Code], conditions[class], "it refused the statement: see its own log")
	if class == "42" && refusal.Position > 0 && refusal.Where == "" {
		text = refusal.Message // It is about the statement's text, before any value was bound.
	}
	var about []string
	for _, name := range [][2]string{{"table", refusal.TableName}, {"column", refusal.ColumnName}, {"constraint", refusal.ConstraintName}} {
		if name[1] != "" {
			about = append(about, name[0]+" "+name[1])
		}
	}
	return fmt.Errorf("%s (%s)", text, strings.Join(append(about, "SQLSTATE "+refusal.Code), ", "))
}

// conditions are by SQLSTATE, or by its class.
var conditions = map[string]string{
	"08":    "the session broke down",
	"08P01": "it did not understand the request: check the number of parameters, and any pooler's settings",
	"0A":    "it does not support the statement in that place",
	"21":    "a subquery or an upsert met more than one row",
	"22":    "a value does not fit its type",
	"22001": "a text is too long for its column",
	"22003": "a number is out of range for its type",
	"22012": "division by zero",
	"22021": "a text holds a character that it cannot store, such as NUL",
	"22P02": "a value cannot be read as the type that the statement has for it: cast the parameter, or change the column",
	"22P05": "a text holds a character that it cannot store, such as NUL",
	"23":    "a constraint is violated",
	"23502": "a column that must have a value got null",
	"23503": "a foreign key is violated",
	"23505": "the key is there already: a statement may run twice, so give it `on conflict`",
	"25006": "it is read-only",
	"28":    "it does not let the user in: check the user and pg_hba.conf",
	"28P01": "it refused the user name or password",
	"3D":    "the database does not exist",
	"3F":    "the schema does not exist",
	"40":    "the transaction conflicted with another, and was rolled back",
	"42":    "the statement does not fit the database: try it in psql",
	"42501": "the user lacks a privilege",
	"42601": "the query is not one valid statement",
	"42P10": "`on conflict` names no unique key",
	"42P18": "the type of a parameter is not clear: cast it, as in $1::text",
	"53":    "it is short of disk or memory",
	"53300": "it has too many sessions",
	"55P03": "a lock is held by another session",
	"57":    "it is starting or shutting down, or has ended the session",
	"57014": "it cancelled the statement",
	"P0":    "a function raised an error: see its own log",
}
