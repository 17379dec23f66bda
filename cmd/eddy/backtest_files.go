package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/event"
	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

func (f *backtestFlags) overFiles(cmd *cobra.Command, path string, files []string, times compare.Range) (err error) {
	var old, next compare.Version
	if next.Project, next.Engine, err = load(path, f.bindings, cmd.ErrOrStderr()); err != nil {
		return err
	}
	inputs, size, err := inputsOf(files, takenEvents(next.Project, next.Engine), f.dialect)
	if err != nil {
		return err
	}
	b := compare.Backtest{State: compare.Done, Comparisons: []compare.Comparison{}, Notes: []string{}}
	if f.against != "" {
		old.Project, old.Engine, err = load(f.against, f.bindings, cmd.ErrOrStderr())
	} else {
		old, err = f.liveVersion(cmd, next.Project, &b.Notes)
	}
	if err != nil {
		return err
	}
	pairs, same, err := compare.Pairs(old, next, f.scope.Strategies)
	if err != nil {
		return usageError("--strategy: %w", err)
	} else if same {
		b.Notes = append(b.Notes, "the two projects differ in nothing that bears on an alert")
	}
	if size == 0 { // Some may be pipes, which can be read only once.
		remove, err := spool(inputs, f.tempDir)
		defer remove()
		if err != nil {
			return err
		}
	}
	collectEagerly()
	run, began := filerun.NewBacktest(old, next, pairs, times), time.Now()
	progress := &run.Runs[compare.New].Progress
	meter := startMeter(func() string { return progressLine(progress, size, "Backtesting") })
	outcomes, summaries, err := run.Do(inputs, f.tempDir, meter.share(cmd.ErrOrStderr()))
	if meter.stop(); err != nil {
		return err
	}
	b.Events, b.Seconds = accepted(summaries[compare.New]), time.Since(began).Seconds()
	b.Progress = compare.BacktestProgress{Done: b.Events, Total: b.Events}
	if before := accepted(summaries[compare.Old]); before != b.Events {
		b.Notes = append(b.Notes, fmt.Sprintf("the changed project accepts %d of the rows, and the other %d", b.Events, before))
	}
	for _, o := range outcomes {
		b.Comparisons = append(b.Comparisons, o.Comparison(compare.Unmasked))
	}
	if err := f.print(cmd, b, func(p *page) { p.backtest(b) }); err != nil {
		return err
	}
	return conclude(cmd, summaries[compare.New])
}

func accepted(s *filerun.Summary) (rows uint64) {
	for _, file := range s.Files {
		rows += file.Counts[event.Accepted]
	}
	return rows
}

// liveVersion returns the server's definitions, with the connections of the local project.
func (f *backtestFlags) liveVersion(cmd *cobra.Command, local *project.Project, notes *[]string) (v compare.Version, err error) {
	c, err := f.server.connect()
	if err != nil {
		return v, usageError("%v; or name a project to compare with: --against PROJECT", err)
	}
	// To a checkout that has nothing, all of the server's definitions are news.
	comparison, err := c.Compare(cmd.Context(), threeway.Checkout{Texts: map[string]threeway.Text{}, Records: map[string]threeway.SyncRecord{}}, false)
	if err != nil {
		return v, err
	}
	var definitions []project.Definition
	own := local.Definitions()
	for _, s := range comparison.Standings {
		d := project.Definition{Kind: s.Kind, Name: s.Name, Source: s.LatestText.Source}
		if i := slices.IndexFunc(own, d.Is); i >= 0 && threeway.TextOf(own[i]).Rows == s.LatestText.Rows {
			d.Rows = own[i].Rows
		} else if s.LatestText.Rows != "" {
			*notes = append(*notes, fmt.Sprintf("the server has another file for the table %s, so the live version runs with the rows that it has there now", d.Name))
			if d.Rows, err = c.TableRows(cmd.Context(), d.Name); err != nil {
				return v, err
			}
		}
		if d.Source != "" && d.Kind != "test" {
			definitions = append(definitions, d)
		}
	}
	v.Project, v.Engine, err = checked.With(local, definitions)
	return v, showMistakes("the server's project, with this one's connections,", err, cmd.ErrOrStderr())
}

// spool has the inputs read from copies.
func spool(inputs []filerun.Input, tempDir string) (remove func(), err error) {
	var copies []*os.File
	remove = func() {
		for _, file := range copies {
			file.Close()
			_ = os.Remove(file.Name()) // It is gone already, where an open file can be removed.
		}
	}
	for i := range inputs {
		file, err := os.CreateTemp(tempDir, "eddy-input-")
		if err != nil {
			return remove, err
		}
		copies = append(copies, file)
		_ = os.Remove(file.Name()) // So that not even a kill leaves it behind.
		from, err := inputs[i].Open()
		if err != nil {
			return remove, err
		}
		size, err := io.Copy(file, from)
		if err = errors.Join(err, from.Close()); err != nil {
			return remove, fmt.Errorf("cannot keep a copy of %s: %w", inputs[i].Name, err)
		}
		inputs[i].Open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, size)), nil }
	}
	return remove, nil
}
