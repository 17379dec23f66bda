// Command bench measures Eddy beside its peers. Run it from the checkout: go run ./bench
//
// Every figure is the median of whole-process runs. The contenders take turns,
// so that a noisy machine slows them alike. Outputs are checked against an exact
// query, and a wrong one fails the command.
//
// The command holds no input or output in memory: Linux counts a parent's
// resident memory into the peak of the processes that it starts.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"
)

// bench is what every suite of benchmarks needs.
type bench struct {
	work       string // Holds the program, inputs and outputs.
	eddy       string
	rows, runs int
	only       string
}

func main() {
	var b bench
	flag.IntVar(&b.rows, "rows", 5_000_000, "payments in the input; -scale takes a fifth of this, and twice this")
	flag.IntVar(&b.runs, "runs", 3, "runs of each program, of which the median counts")
	flag.StringVar(&b.only, "job", "", "run only the jobs whose names contain this `text`")
	flag.StringVar(&b.work, "work", "", "the `folder` for inputs and outputs (default: eddy-bench in the user's cache)")
	scale := flag.Bool("scale", false, "measure start-up and growth with the input, in place of the jobs beside DuckDB")
	server := flag.Bool("server", false, "measure eddy serve, up to ten times -rows events, in place of the jobs beside DuckDB")
	kafka := flag.Bool("kafka", false, "measure trend from Kafka to Kafka beside Kafka Streams, in place of the jobs beside DuckDB")
	cluster := flag.Bool("cluster", false, "measure eddy serve --cluster beside one machine, in place of the jobs beside DuckDB")
	flag.Parse()
	if b.rows < minRows || b.runs < 1 || flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "bench: give flags only, with -rows of %d or more and -runs of 1 or more\n", minRows)
		os.Exit(2)
	}
	suite := b.files
	if *scale {
		suite = b.scale
	}
	if *server {
		suite = b.serve
	}
	if *kafka {
		suite = b.kafka
	}
	if *cluster {
		suite = b.cluster
	}
	err := b.prepare()
	if err == nil {
		err = suite()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// prepare builds Eddy into the work folder.
func (b *bench) prepare() (err error) {
	if b.work == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w: name a folder with -work", err)
		}
		b.work = filepath.Join(cache, "eddy-bench")
	}
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	progress("building eddy in %s", b.work)
	build := exec.Command("go", "build", "-o", b.work+string(filepath.Separator), "example.com/eddy/cmd/eddy")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	b.eddy = filepath.Join(b.work, "eddy")
	if err := build.Run(); err != nil {
		return fmt.Errorf("cannot build eddy: %w", err)
	}
	return nil
}

// chosen returns the jobs that -job leaves.
func (b *bench) chosen() (chosen []job, err error) {
	var names []string
	for _, j := range jobs {
		if names = append(names, j.name); strings.Contains(j.name, b.only) {
			chosen = append(chosen, j)
		}
	}
	if chosen == nil {
		return nil, errors.New("-job matches none of " + strings.Join(names, ", "))
	}
	return chosen, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// newTable prints the conditions of the measurements, and starts a table with those tab-separated headings.
func (b *bench) newTable(title, headings string) *tabwriter.Writer {
	fmt.Printf("\n%s; medians of %d on %d cores, %s/%s\n\n", title, b.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, headings)
	return table
}
