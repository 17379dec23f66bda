package main

import (
	"embed"
	"os"
	"path/filepath"
)

//go:embed jobs
var jobFiles embed.FS

// job is one question, as Eddy and DuckDB each put it.
type job struct {
	// name.yaml is the strategy, which reads the event in payment.yaml.
	name string
	// query.sql is the timed query, and query.exact.sql the one that judges both outputs.
	query string
	// labels and numbers are the output's columns. Labels are "Name TYPE".
	labels, numbers []string
	// identity is the SQL that pairs a row of floats with its exact twin.
	identity string
}

var (
	trendLabels  = []string{"ID VARCHAR", "CustomerID VARCHAR", "Time TIMESTAMP", "Country VARCHAR", "Merchant VARCHAR"}
	trendNumbers = []string{"Value", "Mean7", "Mean31", "Trend"}
)

var jobs = []job{
	{"trend-windows", "trend", trendLabels, trendNumbers, "ID"},
	{"trend-join", "trend", trendLabels, trendNumbers, "ID"},
	{"every-third", "every-third", []string{"CustomerID VARCHAR"}, []string{"Count", "Total"}, "CustomerID, round(100 * Total)::BIGINT"},
	{
		"daily", "daily", []string{"CustomerID VARCHAR", "WindowStart TIMESTAMP", "WindowEnd TIMESTAMP"},
		[]string{"Count", "Total", "Largest"}, "CustomerID, WindowStart",
	},
}

func jobFile(name string) string {
	text, err := jobFiles.ReadFile("jobs/" + name)
	if err != nil {
		panic(err) // The files are built in.
	}
	return string(text)
}

// eddyRun returns the contender that runs the job on the input in folder.
func (b *bench) eddyRun(j job, folder string) (contender, error) {
	project := filepath.Join(b.work, j.name+".yaml")
	err := os.WriteFile(project, []byte(jobFile("payment.yaml")+"---\n"+jobFile(j.name+".yaml")), 0o644)
	return contender{folder: folder, command: []string{b.eddy, "run", project, inputFile}, output: "eddy.jsonl", prints: true}, err
}
