//go:build servers

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const databasePassword = "hush-password"

// database is a real PostgreSQL on loopback, whose settings are unlike Eddy's spellings.
type database struct {
	t        *testing.T
	bin, dir string
	port     int
	as       *syscall.Credential
	running  *process
}

func newDatabase(t *testing.T) *database {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if initdb, err := exec.LookPath("initdb"); err == nil {
		found = append(found, initdb)
	} else if found == nil {
		t.Fatal("initdb is missing: install postgresql")
	}
	dir, err := os.MkdirTemp("", "eddy-postgres-") // Another user cannot enter t.TempDir.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	db := &database{t: t, bin: filepath.Dir(found[len(found)-1]), dir: dir}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		owner, err := user.Lookup("postgres")
		must(t, err)
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		must(t, os.Chown(dir, uid, gid))
		db.as = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	db.port = listener.Addr().(*net.TCPAddr).Port
	must(t, listener.Close())
	must(t, os.WriteFile(filepath.Join(dir, "password"), []byte(databasePassword), 0o644))
	succeed(t, db.command("initdb", "-D", "data", "-U", "hush_user", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"))
	db.start()
	return db
}

func (db *database) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(db.t.Context(), filepath.Join(db.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = db.dir, &syscall.SysProcAttr{Credential: db.as}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	return cmd
}

func (db *database) start() {
	db.running = start(db.t, db.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(db.port), "-k", "", "-F",
		"-c", "DateStyle=SQL,DMY", "-c", "TimeZone=Asia/Kolkata", "-c", "IntervalStyle=sql_standard"))
	eventually(db.t, "PostgreSQL", func() bool {
		return db.running.over() || strings.Contains(db.running.stderr.String(), "ready to accept connections")
	})
}

func (db *database) stop() {
	must(db.t, db.running.cmd.Process.Signal(syscall.SIGINT))
	db.running.ends(0)
}

func (db *database) url(password string) string {
	return fmt.Sprintf("postgres://hush_user:%s@127.0.0.1:%d/postgres", password, db.port)
}

func (db *database) session() *pgconn.PgConn {
	db.t.Helper()
	session, err := pgconn.Connect(db.t.Context(), db.url(databasePassword))
	must(db.t, err)
	return session
}

// query returns the rows of the last statement, a line each, with | between columns.
func (db *database) query(sql string) string {
	db.t.Helper()
	session := db.session()
	defer session.Close(db.t.Context())
	results, err := session.Exec(db.t.Context(), sql).ReadAll()
	must(db.t, err)
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		lines = append(lines, strings.ReplaceAll(fmt.Sprintf("%s", row), " ", "|"))
	}
	return strings.Join(lines, "\n")
}

// serve runs a project whose connection Db is a binding, beside one that it must leave alone.
func (db *database) serve(project, password string) *server {
	cmd := serveCommand(db.t, file(db.t, "p.yaml", project), db.t.TempDir(), "--stage", "test", "--bindings", file(db.t, "env.yaml", `
{kind: connection, name: Db, postgres: {url: "${UNSET}"}, stages: {test: {postgres: {url: "${DATABASE}"}}}}
---
{kind: connection, name: Unused, postgres: {url: "${UNSET}"}}`))
	cmd.Env = append(cmd.Env, "DATABASE="+db.url(password))
	return listening(db.t, cmd)
}

// tells waits until a path's answer has a text, and sees that neither it nor the log has a value, secret or address.
func (s *server) tells(path, want string) {
	s.t.Helper()
	var said string
	eventually(s.t, path+" to say "+want, func() bool {
		var answer struct {
			Deliveries []struct{ Error string }
			Events     []struct{ Messages []string }
		}
		s.get(path, &answer)
		said = fmt.Sprint(answer)
		return strings.Contains(said, want)
	})
	wantText(s.t, said, "the connection Db: ")
	if strings.Contains(said+s.stderr.String(), "hush") || strings.Contains(said, "127.0") {
		s.t.Errorf("too much is told:\n%s\n%s", said, &s.stderr)
	}
}

func TestValuesGoThroughPostgreSQLExactly(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.query(`create type mood as enum ('ok', 'bad');
		create table kept (row_id text primary key, amount numeric, big bigint, ratio float8, flag bool, at timestamptz, held interval,
		texts text[], amounts numeric[], moods mood[], grid bigint[][], payee jsonb, payees jsonb)`)
	const fields = `{RowID: string, Amount: decimal?, Big: int?, Ratio: float?, Flag: bool?, At: time?, Held: duration?,
  Texts: {type: list, items: string?, optional: true}, Amounts: {type: list, items: decimal, optional: true},
  Moods: {type: list, items: string, optional: true}, Grid: {type: list, items: {type: list, items: int}, optional: true},
  Payee: {type: object, optional: true, fields: {Limit: decimal, Wait: duration}},
  Payees: {type: list, optional: true, items: {type: object, fields: {N: int}}}}`
	s := db.serve(`
{kind: event, name: Put, fields: `+fields+`}
---
{kind: table, name: Kept, key: RowID, connection: Db, query: "select * from kept where row_id = $1; -- One.", fields: `+fields+`}
---
{kind: event, name: Get, fields: {RowID: string}, enrich: [{lookup: Kept, key: RowID}]}
---
kind: agent
name: Save
trigger: Put
do:
  - sql: Db
    query: insert into kept values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
    params: [RowID, Amount, Big, Ratio, Flag, At, Held, Texts, Amounts, Moods, Grid, Payee, Payees]
`, databasePassword)
	rows := [][2]string{
		{`"'; DROP TABLE kept; --"`, `"Amount":9999999999999999999.999999999999999999,"Big":9223372036854775807,"Ratio":0.30000000000000004,"Flag":true,` +
			`"At":"2026-03-04T05:06:07.123456Z","Held":"36499d23h59m59s999ms999us","Texts":["NULL",null,"","a,\"b\"\\ {ü}"],"Amounts":[0.1,-0.000000000000000001],` +
			`"Moods":["ok"],"Grid":[[1,2],[3,9007199254740993]],"Payee":{"Limit":1234567890123456789.01,"Wait":"1ns"},"Payees":[{"N":9007199254740993}]`},
		{`"$2 \\' 日本"`, `"Amount":-0.000000000000000001,"Big":-9223372036854775808,"Ratio":-1.5,"Flag":false,"At":"1969-12-31T23:59:59Z","Held":"-1h30m500ms",` +
			`"Texts":[],"Amounts":[],"Moods":[],"Grid":[],"Payee":null,"Payees":[]`},
		{`""`, `"Amount":null,"Big":null,"Ratio":null,"Flag":null,"At":null,"Held":null,"Texts":null,"Amounts":null,"Moods":null,"Grid":null,"Payee":null,"Payees":null`},
	}
	for i, row := range rows {
		whole := `{"RowID":` + row[0] + "," + row[1] + "}"
		s.post("Put", whole)
		s.reaches(i+1, "agents", "Save", "done")
		s.post("Get", `{"RowID":`+row[0]+"}")
		got := s.events("event=Get")[i]
		wantEqual(t, fmt.Sprint("the row ", got.Messages), string(got.Data), `{"RowID":`+row[0]+`,"Kept":`+whole+"}")
	}
	wantEqual(t, "what PostgreSQL holds", db.query(`select amount, big, extract(epoch from at), extract(epoch from held), texts[1] is null, texts[2] is null,
		payee->'Limit' from kept where row_id = '''; DROP TABLE kept; --'`),
		"[9999999999999999999.999999999999999999|9223372036854775807|1772600767.123456|3153599999.999999|f|t|1234567890123456789.01]")
	s.post("Get", `{"RowID": "' or ''='"}`)
	wantText(t, string(s.events("event=Get")[len(rows)].Data), `"Kept":null`)
	s.stop()
}

const customers = `
{kind: table, name: Customer, key: ID, fields: {ID: string, Most: decimal}, connection: Db, cache: 1h, query: "select most from customer where id = $1"}
---
{kind: event, name: Ask, fields: {ID: string}, enrich: [{lookup: Customer, key: ID}]}
---
{kind: event, name: Note, reference: Text, fields: {Text: string}}
---
{kind: agent, name: Save, trigger: Note, retry: [], do: [{sql: Db, query: "insert into note values ($1)", params: Text}]}
`

func TestPostgreSQLsRefusalsNameTheCauseAndNoValue(t *testing.T) {
	t.Parallel()
	const errored, deliveries = "/v1/events?status=error", "/v1/agents/Save/deliveries"
	db := newDatabase(t)
	s := db.serve(customers, "hush-wrong")
	s.post("Note", `{"Text": "hush"}`)
	s.post("Ask", `{"ID": "hush"}`)
	for _, path := range []string{errored, deliveries} {
		s.tells(path, "it refused the user name or password (SQLSTATE 28P01)")
	}
	wantText(t, s.stderr.String(), `connection=Db error="it refused the user name or password`)

	s = db.serve(customers, databasePassword)
	for i, c := range [][2]string{
		{"select", `relation "note" does not exist (SQLSTATE 42P01)`},
		{"create table note (text int)", "SQLSTATE 22P02"},
		{"alter table note alter text type text, add constraint short check (length(text) < 3)", "(table note, constraint short, SQLSTATE 23514)"},
		{`create function refuse() returns trigger language plpgsql as $$ begin raise '%', new.text using errcode = '42703'; end $$;
			create trigger refuse before insert on note for each row execute function refuse()`, "SQLSTATE 42703"},
	} {
		db.query(c[0])
		s.post("Note", fmt.Sprintf(`{"Text": "hush%d"}`, i))
		s.tells(deliveries, c[1])
	}

	db.query(`create table customer (id text, most numeric);
		insert into customer values ('hush-twice', 1), ('hush-twice', 2), ('hush-nan', 'NaN'), ('hush-huge', 1e20), ('cached', 1.50)`)
	for key, want := range map[string]string{"twice": "more than one row", "nan": "its answer is not a row of Customer: Most"} {
		s.post("Ask", `{"ID": "hush-`+key+`"}`)
		s.tells(errored, want)
	}
	wantText(t, s.post("Ask", `{"ID": "hush-huge"}`), `"error":1`)
	for range 2 {
		s.post("Ask", `{"ID": "cached"}`)
		wantText(t, s.call(http.MethodGet, "/v1/events?order=desc&limit=1", ""), `"Customer":{"ID":"cached","Most":1.5}`)
		db.query("update customer set most = 9")
	}

	locker := db.session()
	defer locker.Close(t.Context())
	must(t, locker.Exec(t.Context(), "begin; lock table customer").Close())
	s.post("Ask", `{"ID": "hush-locked"}`)
	s.tells(errored, "it did not answer within 5s")
}

func TestEddyCatchesUpAfterPostgreSQLWasDown(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.query("create table note (text text); create table customer as select 'c1' id, 5 most union select 'c2', 6")
	db.stop()
	s := db.serve(strings.Replace(customers, "retry: []", "retry: ["+strings.Repeat("200ms, ", 300)+"1s]", 1), databasePassword)
	for round := 1; round <= 2; round++ { // Down at the start, and then under open sessions.
		for n := range 20 {
			s.post("Note", fmt.Sprintf(`{"Text": "%d %d"}`, round, n))
		}
		wantText(t, s.post("Ask", fmt.Sprintf(`{"ID": "c%d"}`, round)), `"error":1`)
		s.tells("/v1/agents/Save/deliveries", "connection refused")
		s.tells("/v1/events?status=error", "connection refused")

		db.start()
		s.reaches(20*round, "agents", "Save", "done")
		wantEqual(t, "notes", db.query("select count(distinct text) from note"), fmt.Sprint("[", 20*round, "]"))
		eventually(t, "the lookup to be made again", func() bool {
			s.call(http.MethodPost, "/v1/resend?event=Ask", "")
			return s.stat("events", "Ask", "accepted") == fmt.Sprint(round)
		})
		db.stop()
	}
	s.stop()
	wantText(t, s.stderr.String(), `connection=Db error="connection refused"`)
	wantText(t, s.stderr.String(), "PostgreSQL answers again")
}
