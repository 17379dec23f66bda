package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/suggest"
)

type runFlags struct {
	options                 filerun.Options
	format, until, bindings string
	dialect                 codec.Dialect
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run PROJECT [EVENT=]FILE...",
		Short: "Run a project's strategies over files",
		Long: `Run a project's strategies over JSON Lines, JSON, CSV or .xlsx files, gzipped or not.
A FILE of - is standard input. EVENT= may be left out when the project takes only one event.

Events are taken in time order, however the files are sorted. What the strategies emit goes to
standard output; bad rows and a summary go to standard error. No agent runs.

Exit status: 0 done, 1 failure, 2 usage, 3 done but some rows were rejected or failed.`,
		Example: `  eddy run examples/trend examples/trend/payments.csv --format table
  eddy run fraud Login=logins.jsonl.gz Payment=payments.csv --only Takeover`,
		Args: needs(2, filerun.MaxInputs),
		RunE: action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "json", "print json (an event a line), csv or table")
	flags.StringVar(&f.options.Only, "only", "", "print only the emitted event of this `NAME`")
	flags.BoolVar(&f.options.Flush, "flush", false, "at the end, emit the count windows that are not full")
	flags.StringVar(&f.until, "until", "", "at the end, move the clock on to this `TIME`")
	addInputFlags(cmd, &f.dialect, &f.options.TempDir)
	addBindingsFlag(cmd, &f.bindings)
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(); err != nil {
		return err
	}
	p, e, err := load(args[0], f.bindings, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if emitted := emittedEvents(e); f.options.Only != "" && !slices.Contains(emitted, f.options.Only) {
		return usageError("--only: no strategy emits %s: %s", f.options.Only, cmp.Or(suggest.Fix(f.options.Only, emitted), "add one"))
	}
	inputs, size, err := inputsOf(args[1:], takenEvents(p, e), f.dialect)
	if err != nil {
		return err
	}
	collectEagerly()
	run := filerun.New(p)
	meter := startMeter(func() string { return progressLine(&run.Progress, size, "Running") })
	summary, err := run.Do(inputs, f.options, meter.share(cmd.OutOrStdout()), meter.share(cmd.ErrOrStderr()))
	meter.stop()
	if err != nil {
		return err
	}
	return conclude(cmd, summary)
}

// conclude prints a summary, and returns the exit that it calls for.
func conclude(cmd *cobra.Command, summary *filerun.Summary) error {
	fmt.Fprint(cmd.ErrOrStderr(), summary)
	if !summary.Clean() {
		return exitError{status: exitRejected}
	}
	return nil
}

func (f *runFlags) check() error {
	f.options.Format = filerun.Format(f.format)
	if !slices.Contains([]filerun.Format{filerun.JSON, filerun.CSV, filerun.Table}, f.options.Format) {
		return usageError("--format: %q is not json, csv or table", f.format)
	}
	until, err := parseTimeFlag("--until", f.until, event.End)
	if until != event.End {
		f.options.Until = &until
	}
	return err
}

// parseTimeFlag returns otherwise for a flag that is not given.
func parseTimeFlag(flag, text string, otherwise event.Time) (event.Time, error) {
	v, err := codec.ParseValue(&event.Field{Type: event.Type{Kind: event.KindTime}}, text, time.UTC)
	switch {
	case err != nil:
		return otherwise, usageError("%s: %q is not a time in the years 1700 to 2249: write it as 2026-03-04 or 2026-03-04T10:00:00Z", flag, text)
	case v.IsNull():
		return otherwise, nil
	}
	return v.Time(), nil
}

func emittedEvents(e *engine.Engine) (names []string) {
	for _, d := range e.Events() {
		if len(e.Emitters(d)) > 0 {
			names = append(names, d.Name)
		}
	}
	return names
}

// collectEagerly keeps the heap near the size of the state. That is mostly free
// of pointers, so collecting more often costs less than fresh memory would.
func collectEagerly() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60)
	}
}
