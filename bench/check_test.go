package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckFindsEveryKindOfWrongOutput(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("DuckDB is not on the path")
	}
	b := &bench{cache: t.TempDir(), work: t.TempDir()}
	j := job{exact: "FROM (VALUES ('a', 1.000000000000000001), ('a', 2.5), ('b', NULL), ('d', 0.5), ('d', 100)) t(ID, Total)", edge: "Total = 7"}
	const first, second, third = `{"ID":"a","Total":1.000000000000000001}`, `{"ID":"a","Total":2.5}`, `{"ID":"b","Total":null}`
	for _, c := range []struct {
		name   string
		form   form
		lines  []string
		passes bool
	}{
		{"another order", bare, []string{third, second, first}, true},
		{"the last digit", bare, []string{`{"ID":"a","Total":1}`, second, third}, false},
		{"ten times as much", bare, []string{first, `{"ID":"a","Total":25}`, third}, false},
		{"a missing row", bare, []string{first, third}, false},
		{"a row twice", bare, []string{first, second, second, third}, false},
		{"another label", bare, []string{first, second, `{"ID":"c","Total":null}`}, false},
		{"zero for null", bare, []string{first, second, `{"ID":"b","Total":0}`}, false},
		{"an edge, where numbers are exact", bare, []string{first, second, third, `{"ID":"c","Total":7}`}, false},
		{"floats, and an edge", floats, []string{`{"ID":"a","Total":1}`, second, third, `{"ID":"c","Total":7}`}, true},
		{"a float that is off", floats, []string{`{"ID":"a","Total":1.000001}`, second, third}, false},
		{"a float's row on no edge", floats, []string{first, second, third, `{"ID":"c","Total":8}`}, false},
	} {
		output := filepath.Join(b.work, "output")
		if err := os.WriteFile(output, []byte(strings.Join(append(c.lines, `{"ID":"d","Total":0.50}`, `{"ID":"d","Total":100}`), "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
		err := b.check(j, standardInput(batchEvents), output, c.form)
		if differs := err != nil && strings.Contains(err.Error(), "differs in"); c.passes && err != nil || !c.passes && !differs {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
