// Package postgres calls a project's postgres connections: for agents' sql actions, and for the rows of remote tables.
//
// Values reach the database only as bound parameters, and travel as text both
// ways, so no number passes through a float. Nothing is prepared under a name, so
// a changed table or a pooler in between breaks nothing. No database is contacted
// before its first call. Errors are as in package remote.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
)

const (
	// statementTimeout bounds one attempt at a statement, and lookupTimeout one at a row, for which a sender may be waiting.
	statementTimeout = 15 * time.Second
	lookupTimeout    = 5 * time.Second
	// defaultSessions is the size of each of a connection's two pools, unless its URL has pool_max_conns.
	defaultSessions = 8
	// logEvery is how often one failure of one connection is logged.
	logEvery = time.Minute
)

// Client calls the postgres connections of one project. It is safe for concurrent use.
type Client struct {
	connections map[string]*connection
}

type connection struct {
	name string
	// Statements that wait for a lock must not take the sessions of the lookups that senders wait for.
	statements, lookups *pgxpool.Pool
	log                 *slog.Logger

	mu     sync.Mutex
	down   bool                 // The log says that it cannot be reached.
	logged map[string]time.Time // Messages hold no value, so there are few.
}

// New prepares the postgres connections of a project that has no mistakes, as they are at a stage.
// It reports what only the environment can show. It makes no call, and the client is always to be closed.
func New(p *project.Project, stage string, env project.Environment, log *slog.Logger) (*Client, project.Diagnostics) {
	c := &Client{connections: map[string]*connection{}}
	var mistakes project.Diagnostics
	for _, def := range p.Connections {
		endpoint := def.At(stage).Postgres
		if endpoint == nil {
			continue
		}
		url, ok := env.Expand(endpoint.URL, &mistakes)
		if !ok {
			continue
		}
		to := &connection{name: def.Name.Value, log: log, logged: map[string]time.Time{}}
		var err error
		if to.statements, err = newPool(url); err == nil {
			to.lookups, err = pgxpool.NewWithConfig(context.Background(), to.statements.Config())
		}
		if err != nil { // Its text may hold the password.
			mistakes.At(endpoint.URL, "with its variables expanded, this is not a PostgreSQL connection string, or it names a file that cannot be read",
				"make it postgres://user:password@host:5432/database, with the password percent-encoded")
			continue
		}
		c.connections[to.name] = to
	}
	return c, mistakes
}

// emptyPort matches a URL that pgx would take to mean the default port, where another database may listen.
var emptyPort = regexp.MustCompile(`^postgres(ql)?://([^/?]*@)?[^/?@]*:(,[^/?@]*)?([/?]|$)`)

func newPool(url string) (*pgxpool.Pool, error) {
	if emptyPort.MatchString(url) {
		return nil, errors.New("its port is empty")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultSessions
	}
	session := config.ConnConfig
	if session.ConnectTimeout == 0 {
		session.ConnectTimeout = lookupTimeout
	}
	if session.RuntimeParams["application_name"] == "" {
		session.RuntimeParams["application_name"] = "eddy"
	}
	session.RuntimeParams["client_encoding"], session.RuntimeParams["IntervalStyle"] = "UTF8", "iso_8601"
	return pgxpool.NewWithConfig(context.Background(), config)
}

// Close ends the sessions, once the calls that use them have returned.
func (c *Client) Close() {
	for _, to := range c.connections {
		to.statements.Close()
		to.lookups.Close()
	}
}

// Exec makes one attempt at a sql action, in a transaction of its own. Any rows that it returns are dropped.
func (c *Client) Exec(ctx context.Context, call *agent.Call) error {
	sql := call.Action.SQL
	to := c.connections[sql.Connection.Value]
	return to.use(ctx, to.statements, statementTimeout, func(ctx context.Context, session *pgconn.PgConn) error {
		params, err := bind(ctx, session, sql.Query.Value, call.Fields, call.Values)
		if err == nil {
			_, err = session.ExecParams(ctx, sql.Query.Value, params, nil, nil, nil).Close()
		}
		return err
	})
}

var closingSemicolon = regexp.MustCompile(`;(\s|--[^'\n]*)*$`)

// Table returns the table of a definition that has a query.
func (c *Client) Table(def *project.Table) *remote.Table {
	to := c.connections[def.Connection.Value]
	// PostgreSQL writes the row as JSON, whatever its types and the session's DateStyle,
	// and the reader of every other input takes it. A second row is enough to refuse the first.
	query := fmt.Sprintf("select left(to_json(eddy_row.*)::text, %d) from (%s\n) eddy_row limit 2",
		codec.MaxRecordBytes+1, closingSemicolon.ReplaceAllString(def.Query.Value, ""))
	var fields event.Schema
	for _, name := range def.Key {
		fields = append(fields, def.Schema[def.Schema.Index(name.Value)])
	}
	return remote.NewTable(def, func(ctx context.Context, key []event.Value) ([]byte, error) {
		var rows [][][]byte
		err := to.use(ctx, to.lookups, lookupTimeout, func(ctx context.Context, session *pgconn.PgConn) error {
			params, err := bind(ctx, session, query, fields, key)
			if err != nil {
				return err
			}
			result := session.ExecParams(ctx, query, params, nil, nil, nil).Read()
			rows = result.Rows
			return result.Err
		})
		switch {
		case err != nil || len(rows) == 0:
			return nil, err
		case len(rows) > 1:
			return nil, to.fail(fmt.Errorf("the query of %s gave more than one row: make it select by the whole key", def.Name.Value), false)
		}
		return rows[0][0], nil
	})
}

// use lends a session. The time limit includes the wait for it.
func (c *connection) use(ctx context.Context, pool *pgxpool.Pool, timeout time.Duration, f func(context.Context, *pgconn.PgConn) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session, err := pool.Acquire(ctx)
	if err != nil {
		if errors.As(err, new(*pgconn.ConnectError)) && ctx.Err() == nil {
			timeout = pool.Config().ConnConfig.ConnectTimeout
		}
		return c.fail(cause(err, timeout), true)
	}
	defer session.Release()
	c.reached()
	if err := f(ctx, session.Conn().PgConn()); err != nil {
		return c.fail(cause(err, timeout), false)
	} else if session.Conn().PgConn().TxStatus() != 'I' {
		return c.fail(errors.New("the statement left a transaction open: write one statement, without begin"), false)
	}
	return nil
}

func (c *connection) fail(cause error, unreachable bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := cause.Error(); !errors.Is(cause, context.Canceled) && time.Since(c.logged[text]) >= logEvery {
		c.logged[text], c.down = time.Now(), c.down || unreachable
		c.log.Warn("a call to PostgreSQL has failed", "connection", c.name, "error", text)
	}
	return remote.Failure(c.name, cause)
}

func (c *connection) reached() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down {
		c.down = false
		c.log.Info("PostgreSQL answers again", "connection", c.name)
	}
}
