package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// agreement is how two outputs compare with a job's exact query. See jobs/check.sql.
type agreement struct {
	Rows, Missing, Extra, Edges, Unexplained int64
}

func check(j job, eddy, duck contender) (agreement, error) {
	var exact, floats, texts, casts, near []string
	column := func(name, exactType, floatType string) {
		exact = append(exact, fmt.Sprintf("%s::%s AS %[1]s", name, exactType))
		floats = append(floats, fmt.Sprintf("%s: '%s'", name, floatType))
		texts = append(texts, fmt.Sprintf(`"%s": "VARCHAR"`, name))
		casts = append(casts, fmt.Sprintf("data.%s::%s AS %[1]s", name, exactType))
	}
	for _, label := range j.labels {
		name, sqlType, _ := strings.Cut(label, " ")
		column(name, sqlType, sqlType)
		near = append(near, fmt.Sprintf("t.%s = x.%[1]s", name))
	}
	for _, name := range j.numbers {
		column(name, "DECIMAL(38, 18)", "DOUBLE")
		near = append(near, fmt.Sprintf("abs(t.%s - x.%[1]s) <= 1e-9 * abs(x.%[1]s)", name))
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	compare := strings.NewReplacer(
		"$eddy", eddy.output, "$duckdb", duck.output, "$identity", j.identity, "$near", strings.Join(near, " AND "),
		"$exact", list(exact), "$floats", list(floats), "$texts", list(texts), "$casts", list(casts),
	).Replace(jobFile("check.sql"))

	var a agreement
	switch err := query(eddy.folder, &a, jobFile("payments.exact.sql"), jobFile(j.query+".exact.sql"), compare); {
	case err != nil:
		return a, fmt.Errorf("the exact query: %w", err)
	case a.Missing+a.Extra > 0:
		return a, fmt.Errorf("eddy lacks %d of the exact query's %d rows, and has %d others", a.Missing, a.Rows, a.Extra)
	case a.Unexplained > 0:
		return a, fmt.Errorf("the timed query differs from the exact one in %d rows that are on no edge", a.Unexplained)
	case a.Rows == 0:
		return a, errors.New("the job gave no rows, which proves nothing: raise -rows")
	default:
		return a, nil
	}
}

// query decodes the one row that those statements print when DuckDB runs them in a folder.
func query(folder string, row any, statements ...string) error {
	command := duckDB(statements...)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("DuckDB, which checks the results, failed: %w", err)
	}
	return json.Unmarshal(text, &[1]any{row})
}
