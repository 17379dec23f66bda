package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed jobs
var jobFiles embed.FS

// job is one question, as each contender puts it. What it leaves empty comes from the files of its name in jobs/.
type job struct {
	name string
	// yaml (.yaml) has Eddy's definitions, which read the event in payment.yaml.
	yaml string
	// payment continues that event's document.
	payment string
	// sql (.sql) is DuckDB's timed query, on floats.
	sql string
	// exact (.exact.sql) is the query that judges every output, on decimals. By default it is the timed one.
	exact string
	// arrival (.arrival.sql) takes its place where stragglers are answered as they come.
	arrival string
	// epl (.epl) has Esper's statements.
	epl string
	// edge is true of a row that floats may put on either side of a threshold.
	edge string
	// plain names the simpler job that it is held against.
	plain string
	// ordered says that it waits for the watermark, so that batches must not overtake one another.
	ordered bool
	// effect is where an agent's work shows. It is nil for a job that only makes events.
	effect func(*bench) (effect, error)
}

const (
	trend     = "trend-windows"
	trendEdge = "abs(Trend - 0.15) < 1e-9"
	// plainWindow is what other windows and aggregates are held against.
	plainWindow = "sliding-sum"
)

var jobs = withFiles(slices.Concat([]job{
	{name: trend, edge: trendEdge},
	{name: "trend-join", edge: trendEdge, plain: trend, sql: jobFile(trend + ".sql"), exact: jobFile(trend + ".exact.sql")},
	{name: "filter"},
	{name: "lookup", plain: "filter"},
	{name: "once", plain: "filter"},
	{name: "split", plain: "filter"},
	{name: "last-ten", plain: plainWindow},
	{name: "landmark", plain: plainWindow},
	{name: "every-third", plain: plainWindow},
	{name: "daily", plain: plainWindow, ordered: true},
	{name: "from-first", plain: plainWindow, ordered: true},
	{name: "hopping", plain: plainWindow, ordered: true},
	{name: "session", plain: plainWindow, ordered: true},
	{name: "join-keep", plain: plainWindow},
	{name: "sequence", plain: plainWindow, ordered: true},
	{name: "absence", plain: plainWindow, ordered: true},
	hundred(),
	{name: "agent-publish", plain: "filter"},
	// All share one key, so that no bundle is left open at the end.
	{name: "agent-bundle", plain: "filter", payment: "enrich: [{let: {Everyone: 1}}]\n"},
	{name: "agent-handler", plain: "filter"},
	{name: "agent-upsert", plain: "filter", effect: tableRows},
	{name: "agent-delete", plain: "filter", effect: tableRows},
	{name: "agent-webhook", plain: "filter", effect: webhookBodies},
	{name: "agent-sql", plain: "filter", effect: databaseRows},
}, slidingJobs()))

func withFiles(jobs []job) map[string]job {
	named := map[string]job{}
	for _, j := range jobs {
		for suffix, text := range map[string]*string{".yaml": &j.yaml, ".sql": &j.sql, ".exact.sql": &j.exact, ".arrival.sql": &j.arrival, ".epl": &j.epl} {
			if file, err := jobFiles.ReadFile("jobs/" + j.name + suffix); err == nil {
				*text = string(file)
			}
		}
		j.exact = cmp.Or(j.exact, j.sql)
		named[j.name] = j
	}
	return named
}

func jobFile(name string) string {
	text, err := jobFiles.ReadFile("jobs/" + name)
	if err != nil {
		panic(err) // The files are built in.
	}
	return string(text)
}

// project writes the job as a project for that input, and returns its path. more continues the document of the payment.
func (b *bench) project(j job, in input, more string) (string, error) {
	text := jobFile("payment.yaml")
	if in.shape == nested {
		text += jobFile("nested.yaml")
	}
	if in.randomIDs {
		text += "id: ID\n"
	}
	path := filepath.Join(b.work, "project.yaml")
	return path, errors.Join(os.WriteFile(path, []byte(text+j.payment+more+"---\n"+j.yaml), 0o644), b.writeCustomers(j, in))
}

// writeCustomers writes the input's table of customers, if the job reads it.
func (b *bench) writeCustomers(j job, in input) error {
	const name = "customers.csv"
	if !strings.Contains(j.yaml, name) {
		return nil
	}
	table := []byte("CustomerID,Segment,Ceiling\n")
	for n := range in.customers {
		table = fmt.Appendf(table, "C%06d,S%d,%d\n", n, n%7, 100+n%300)
	}
	return os.WriteFile(filepath.Join(b.work, name), table, 0o644)
}
