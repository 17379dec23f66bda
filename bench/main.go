// Command bench measures Eddy beside its peers, and prints one table in Markdown. Run it from the checkout: go run ./bench
//
// docs/performance.md gives the method. Outputs are checked against an exact query, and a wrong one fails the command.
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
	"text/tabwriter"
)

// minRows is about the least for which every job gives rows.
const minRows = 10_000

// bench is what every row needs.
type bench struct {
	cache      string // Holds inputs, exact results and the peers' builds.
	work       string // Holds the program and the outputs of this run alone.
	eddy       string
	rows, runs int
	only       string
	checking   bool
	peers      bool
	profiles   string
	log        *os.File          // Of every server, in work.
	measured   map[string]*entry // So that a plain row is measured once, for all that are held against it.
	broker     *broker           // Started by the first row that needs it.
}

func main() {
	var b bench
	flag.StringVar(&b.only, "only", "", "run the rows whose names match this `pattern`, or any one WAY/JOB/INPUT that the table lacks")
	flag.IntVar(&b.rows, "rows", 5_000_000, "payments in the main rows; the others have their share of this")
	flag.IntVar(&b.runs, "runs", 3, "runs of each program, of which the median counts; a slow one has fewer")
	flag.BoolVar(&b.peers, "peers", true, "run the peers too")
	flag.BoolVar(&b.checking, "check", false, "only check the outputs: each row once, on -rows payments, without Flink and Esper")
	flag.StringVar(&b.profiles, "profile", "", "write a processor profile of each row into this `folder`")
	flag.StringVar(&b.cache, "work", "", "the `folder` for inputs and outputs (default: eddy-bench in the user's cache)")
	list := flag.Bool("list", false, "print the names of the rows")
	cluster := flag.Bool("cluster", false, "measure eddy serve --cluster beside one machine, in place of the table")
	child := flag.String("child", "", "(internal) measure this `task` in this process")
	flag.Parse()
	if b.rows < minRows || b.runs < 1 || flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "bench: give flags only, with -rows of %d or more and -runs of 1 or more\n", minRows)
		os.Exit(2)
	}
	var err error
	switch {
	case *child != "":
		err = runChild(*child)
	case *list:
		err = b.list()
	case *cluster:
		err = b.within(b.cluster)
	default:
		err = b.within(b.table)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// within builds Eddy into a new work folder, and runs a suite. It keeps the folder only if that fails.
func (b *bench) within(suite func() error) (err error) {
	if b.cache == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w: name a folder with -work", err)
		}
		b.cache = filepath.Join(cache, "eddy-bench")
	}
	if b.cache, err = filepath.Abs(b.cache); err != nil {
		return err
	}
	if err := os.MkdirAll(b.cache, 0o755); err != nil {
		return err
	}
	if b.work, err = os.MkdirTemp(b.cache, "run-"); err != nil {
		return err
	}
	if b.log, err = os.Create(filepath.Join(b.work, "servers.log")); err != nil {
		return err
	}
	defer b.log.Close()
	progress("building eddy")
	b.eddy = filepath.Join(b.work, "eddy")
	build := exec.Command("go", "build", "-o", b.eddy, "example.com/eddy/cmd/eddy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := timed(build); err != nil {
		return errors.Join(err, os.RemoveAll(b.work))
	}
	if err := suite(); err != nil {
		return fmt.Errorf("%w\nThe last outputs and the servers' log are in %s", err, b.work)
	}
	return os.RemoveAll(b.work)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// newTable prints the conditions of the measurements, and starts a table with those tab-separated headings.
func (b *bench) newTable(title, headings string) *tabwriter.Writer {
	fmt.Printf("\n%s; medians of %d on %d cores, %s/%s\n\n", title, b.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, headings)
	return table
}
