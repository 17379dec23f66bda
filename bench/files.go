package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// output returns the path of a run's results, and removes the last run's: freeing those is no part of this one.
func (b *bench) output() (string, error) {
	folder := filepath.Join(b.work, "output")
	return filepath.Join(folder, "rows"), errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o755))
}

// fileToFile has the input and the output's place made, calls run, and checks all files whose paths start as the output's.
func (b *bench) fileToFile(t trial, f form, run func(input, output string) (cost, error)) (cost, error) {
	input, err := b.file(t.in)
	if err != nil {
		return cost{}, err
	}
	output, err := b.output()
	if err != nil {
		return cost{}, err
	}
	spent, err := run(input, output)
	if err != nil || !t.check {
		return spent, err
	}
	return spent, b.check(t.job, t.in, output+"*", f)
}

func (b *bench) eddyRun(t trial) (cost, error) {
	return b.fileToFile(t, enveloped, func(input, output string) (cost, error) {
		project, err := b.project(t.job, t.in, "")
		if err != nil {
			return cost{}, err
		}
		file, err := os.Create(output)
		if err != nil {
			return cost{}, err
		}
		defer file.Close()
		cmd := exec.Command(b.eddy, "run", project, input)
		cmd.Stdout = file
		return timed(t.profiled(cmd))
	})
}

func (b *bench) duckDBRun(t trial) (cost, error) {
	return b.fileToFile(t, floats, func(input, output string) (cost, error) {
		if err := b.writeCustomers(t.job, t.in); err != nil {
			return cost{}, err
		}
		reader := "read_json(" + quoted(input) + ", format = 'newline_delimited'"
		if t.in.shape == asCSV {
			reader = "read_csv(" + quoted(input) + ", header = true, auto_detect = false"
		}
		script := strings.NewReplacer("$reader", reader, "$query", t.sql, "$output", quoted(output)).Replace(jobFile("timed.sql"))
		return timed(b.duckDB(jobFile("macros.sql"), script))
	})
}
