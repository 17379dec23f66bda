package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// form is how an output writes its rows, one on each line.
type form int

const (
	bare      form = iota // Objects, with exact numbers.
	enveloped             // The same, under "data".
	floats                // Objects whose numbers are right to nine digits.
)

// answer returns the path of a database whose table `answer` is the exact result of the job.
func (b *bench) answer(j job, in input) (string, error) {
	in = in.plainly()
	script := jobFile("macros.sql") + jobFile("exact.sql") + "CREATE TABLE kept.answer AS " + j.exact + ";"
	return b.cached(fmt.Sprintf("%s-%x.duckdb", in, xxhash.Sum64String(script)), func(path string) error {
		payments, err := b.file(in)
		if err := errors.Join(err, b.writeCustomers(j, in)); err != nil {
			return err
		}
		return b.query(nil, "ATTACH "+quoted(path)+" AS kept;", strings.ReplaceAll(script, "$payments", quoted(payments)))
	})
}

// asItArrives returns the job as it is judged where nothing sorts the input.
func (j job) asItArrives(in input) (job, error) {
	if in.shape == stragglers && j.arrival != "" {
		j.exact = j.arrival
	} else if in.shape == stragglers || in.shape == shuffled {
		return j, fmt.Errorf("no query says what %s gives for an input that is %s, unless it is sorted first", j.name, in.shape)
	}
	return j, nil
}

// check holds the files that match a pattern against the job's exact result, row by row.
// It remembers the outputs that have passed, by their lines in any order.
func (b *bench) check(j job, in input, pattern string, f form) error {
	answer, err := b.answer(j, in)
	if err != nil {
		return fmt.Errorf("the exact query: %w", err)
	}
	digest, err := digestLines(pattern)
	if err != nil {
		return err
	}
	_, err = b.cached(fmt.Sprintf("%s-%x-%d.passed", filepath.Base(answer), digest+xxhash.Sum64String(jobFile("check.sql")+j.edge), f), func(path string) error {
		if err := b.compare(answer, pattern, f, j.edge); err != nil {
			return err
		}
		return os.WriteFile(path, nil, 0o644)
	})
	return err
}

func digestLines(pattern string) (sum uint64, err error) {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return 0, err
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		lines := bufio.NewScanner(file)
		for lines.Buffer(make([]byte, 1<<20), 1<<30); lines.Scan(); {
			sum += xxhash.Sum64(lines.Bytes())
		}
		if err := errors.Join(lines.Err(), file.Close()); err != nil {
			return 0, err
		}
	}
	return sum, nil
}

func (b *bench) compare(answer, pattern string, f form, edge string) error {
	attach := "ATTACH " + quoted(answer) + " AS kept (READ_ONLY);"
	var columns []struct{ Name, Type string }
	if err := b.query(&columns, attach, "SELECT column_name AS Name, column_type AS Type FROM (DESCRIBE kept.answer)"); err != nil {
		return err
	}
	types, labels, numbers, same := map[string]string{}, []string{"0"}, []string{"NULL"}, []string{"x.Copy = o.Copy"}
	for _, c := range columns {
		switch decimal := strings.HasPrefix(c.Type, "DECIMAL"); {
		case decimal && f != floats:
			types[c.Name], labels = "VARCHAR", append(labels, "digits("+c.Name+")")
		case decimal || c.Type == "DOUBLE":
			types[c.Name], numbers = "DOUBLE", append(numbers, c.Name)
			same = append(same, fmt.Sprintf("near(x.%s, o.%[1]s)", c.Name))
		default:
			types[c.Name], labels = c.Type, append(labels, c.Name)
		}
	}
	var structure any = types
	member := ""
	if f == enveloped {
		structure, member = map[string]any{"data": types}, ".data"
	}
	described, err := json.Marshal(structure)
	if err != nil {
		return err
	}
	text := "line"
	if f != floats {
		text, edge = "with_numbers_quoted(line)", ""
	}
	var found [1]struct {
		Rows, Wrong int64
		Example     string
	}
	err = b.query(&found, attach, strings.NewReplacer(
		"$output", quoted(pattern), "$structure", quoted(string(described)), "$text", text, "$member", member, "$edge", cmp.Or(edge, "false"),
		"$labels", strings.Join(labels, ", "), "$numbers", "("+strings.Join(numbers, ", ")+")", "$same", strings.Join(same, " AND "),
	).Replace(jobFile("check.sql")))
	switch {
	case err != nil:
		return err
	case found[0].Wrong > 0:
		return fmt.Errorf("%s differs in %d rows from the exact query, which has %d. One is:\n%s", pattern, found[0].Wrong, found[0].Rows, found[0].Example)
	case found[0].Rows == 0:
		return errors.New("the job gave no rows, which proves nothing: raise -rows")
	}
	return nil
}

// duckDB returns the command that runs those statements in memory, without the user's own settings.
func (b *bench) duckDB(statements ...string) *exec.Cmd {
	cmd := exec.Command("duckdb", "-init", os.DevNull, "-batch", "-bail", "-json", "-c", strings.Join(statements, "\n"))
	cmd.Dir = b.work
	return cmd
}

// query decodes the rows that those statements print, unless rows is nil.
func (b *bench) query(rows any, statements ...string) error {
	var text strings.Builder
	cmd := b.duckDB(statements...)
	cmd.Stdout = &text
	if _, err := timed(cmd); err != nil || rows == nil {
		return err
	}
	return json.Unmarshal([]byte(text.String()), rows)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
