package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// serverRate is the aim for trend through HTTP, in events a second.
	serverRate = 1_000_000
	// growth is how many times larger a row's input is than its small one.
	growth   = 10
	headings = "| Row | Events | Eddy | Peak | At ten times the size | Against its plain row | Peers, and Eddy's speed | Aims missed |\n" +
		"|---|--:|--:|--:|---|---|---|---|"
)

// line is one line of the table.
type line struct {
	detail                    string // Follows the row's name, where that has several lines.
	events                    int
	eddy, peak, growth, plain string
	peers, missed             []string
}

// table prints each row as it is measured. One that fails is reported, and the rest go on.
func (b *bench) table() error {
	rows, err := b.chosen()
	if err != nil {
		return err
	}
	version, err := exec.Command("duckdb", "--version").Output()
	if err != nil {
		return fmt.Errorf("cannot run DuckDB: %w\nPut its command-line program on PATH: it is duckdb-cli on conda-forge, and duckdb in Homebrew", err)
	}
	if b.profiles != "" {
		if err := os.MkdirAll(b.profiles, 0o755); err != nil {
			return err
		}
	}
	if b.checking {
		b.runs = 1
	}
	defer func() {
		if b.broker != nil {
			b.broker.kill()
		}
	}()
	number, _, _ := strings.Cut(string(version), " ")
	fmt.Printf("%d cores, %s/%s, %s, DuckDB %s; medians of up to %d runs.\n\n%s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), number, b.runs, headings)
	var failures []error
	b.measured = map[string]*entry{}
	for _, r := range rows {
		began := time.Now()
		lines, err := b.measure(r)
		if err != nil {
			lines, failures = []line{{eddy: "**failed**"}}, append(failures, fmt.Errorf("%s: %w", r, err))
		}
		progress("%s took %.1f s", r, time.Since(began).Seconds())
		for _, l := range lines {
			fmt.Printf("| %s |\n", strings.Join([]string{
				"`" + r.String() + "`" + l.detail, short(float64(l.events)), l.eddy, l.peak, l.growth, l.plain, strings.Join(l.peers, "; "), strings.Join(l.missed, "; "),
			}, " | "))
		}
	}
	return errors.Join(failures...)
}

// measure races the row, its peers, its small input and its plain row.
func (b *bench) measure(r row) ([]line, error) {
	w, t := ways[r.way], trial{job: r.job, in: b.inputOf(r, 1), check: true}
	if w.figures != nil {
		return w.figures(b, t)
	}
	var entries []*entry
	// What is only a yardstick is not run again, if it has been under that key.
	enter := func(e *entry, key string, yardstick bool) *entry {
		if known := b.measured[key]; known != nil && yardstick {
			e.cost = known.cost
		} else {
			entries, b.measured[key] = append(entries, e), e
		}
		return e
	}
	eddyKey := func(t trial) string { return r.way + "/" + t.name + "/" + t.in.String() }
	eddy := enter(&entry{name: "Eddy", run: w.eddy, trial: t}, eddyKey(t), false)
	if b.profiles != "" {
		eddy.profile = filepath.Join(b.profiles, strings.ReplaceAll(r.String(), "/", "_")+".prof")
	}
	peers := b.peersOf(r)
	theirs := make([]*entry, len(peers))
	for i, p := range peers {
		// Flink has one job for both ways to write trend.
		theirs[i] = enter(&entry{name: p.name, run: p.run, trial: t}, p.name+"/"+t.in.String(), p.name == "Flink")
	}
	var small, plain *entry
	if !b.checking {
		t := trial{job: r.job, in: b.inputOf(r, 1.0/growth)}
		small = enter(&entry{name: "Eddy", run: w.eddy, trial: t}, eddyKey(t), false)
	}
	if p, ok := r.plain(); ok && !b.checking {
		t := trial{job: p.job, in: b.inputOf(p, 1)}
		if plain = enter(&entry{name: p.job.name, run: w.eddy, trial: t}, eddyKey(t), true); p.shape != r.shape {
			plain.name = string(p.shape)
		}
	}
	if err := b.race(entries); err != nil {
		clear(b.measured)
		return nil, err
	}

	l := line{events: t.in.rows, eddy: rate(eddy), peak: mebibytes(eddy.peakBytes)}
	if r.way == "http" && r.job.name == trend && r.shape == even && 1/eddy.perEvent() < serverRate {
		l.missed = append(l.missed, short(serverRate)+"/s")
	}
	for i, p := range peers {
		speed := theirs[i].perEvent() / eddy.perEvent()
		if l.peers = append(l.peers, fmt.Sprintf("%s %s: **%.2f×**", p.name, rate(theirs[i]), speed)); speed < p.aim {
			l.missed = append(l.missed, fmt.Sprintf("%g× %s", p.aim, strings.Replace(p.name, "A ", "a ", 1)))
		}
	}
	if small != nil {
		if l.growth = fmt.Sprintf("time %.1f×", eddy.wall.Seconds()/small.wall.Seconds()); small.peakBytes > 0 {
			l.growth += fmt.Sprintf(", memory %.1f×", float64(eddy.peakBytes)/float64(small.peakBytes))
		}
	}
	if plain != nil {
		slowdown, aim := eddy.perEvent()/plain.perEvent(), r.greatestSlowdown()
		if l.plain = fmt.Sprintf("%.2f× the time of `%s`", slowdown, plain.name); slowdown > float64(aim) {
			l.missed = append(l.missed, fmt.Sprintf("%d× plain", aim))
		}
	}
	return []line{l}, nil
}

func rate(e *entry) string { return short(1/e.perEvent()) + "/s" }

// short writes a number in three digits, as 1.25M or 345k.
func short(n float64) string {
	value, prefix := humanize.ComputeSI(n)
	return strings.Replace(fmt.Sprintf("%.3g", value), "1e+03", "1000", 1) + prefix
}

func mebibytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}
