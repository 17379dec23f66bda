package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/dustin/go-humanize"
)

// duckDB returns the command that runs those statements in memory, without the user's own settings.
func duckDB(statements ...string) []string {
	return []string{"duckdb", "-init", os.DevNull, "-batch", "-bail", "-json", "-c", strings.Join(statements, "\n")}
}

// files runs each job from file to file, beside DuckDB.
func (b *bench) files() error {
	chosen, err := b.chosen()
	if err != nil {
		return err
	}
	version, err := exec.Command("duckdb", "--version").Output()
	if err != nil {
		return fmt.Errorf("cannot run DuckDB: %w\nPut its command-line program on PATH: it is duckdb-cli on conda-forge, and duckdb in Homebrew", err)
	}
	in := standardInput(b.rows)
	folder, err := in.folder(b.work)
	if err != nil {
		return err
	}
	var lines []string
	for _, j := range chosen {
		line, err := b.fileJob(j, folder)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		lines = append(lines, line)
	}
	table := b.newTable(
		fmt.Sprintf("%s payments of %s customers; DuckDB %s", humanize.Comma(int64(in.rows)), humanize.Comma(int64(in.customers)), strings.TrimSpace(string(version))),
		"Job\tRows out\tEddy\tCPU\tPeak\tDuckDB\tCPU\tPeak\tSpeed\tMemory\tEdge rows")
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	fmt.Fprint(table, `
Speed is DuckDB's time over Eddy's, and Memory is Eddy's peak over DuckDB's.
Eddy's rows equal those of an exact query in every digit. So do the timed query's, to nine digits,
but for its edge rows: floats at a threshold, and rows that RANGE takes in and Eddy's windows do not.
`)
	return table.Flush()
}

// fileJob returns the job's line of the table.
func (b *bench) fileJob(j job, folder string) (line string, err error) {
	progress("running %s", j.name)
	eddy, err := b.eddyRun(j, folder)
	if err != nil {
		return "", err
	}
	duck := contender{folder: folder, command: duckDB(jobFile("settings.sql"), jobFile(j.query+".sql")), output: "duckdb.jsonl"}
	costs, err := b.race(eddy, duck)
	if err != nil {
		return "", err
	}
	ours, theirs := costs[0], costs[1]
	progress("checking %s, which took %.2f s beside DuckDB's %.2f s", j.name, ours.wall.Seconds(), theirs.wall.Seconds())
	agreed, err := check(j, eddy, duck)
	if err != nil {
		return "", fmt.Errorf("%w\nThe outputs are in %s", err, folder)
	}
	line = strings.Join([]string{
		j.name, humanize.Comma(agreed.Rows), ours.cells(), theirs.cells(),
		ratio(theirs.wall, ours.wall), ratio(ours.peakBytes, theirs.peakBytes), humanize.Comma(agreed.Edges),
	}, "\t")
	return line, errors.Join(eddy.removeOutput(), duck.removeOutput())
}
