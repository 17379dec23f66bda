package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/event"
	"example.com/eddy/internal/client"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/threeway"
)

// A backtest is asked how far it has got at intervals that double from the one to the other.
const firstAsking, lastAsking = 5 * time.Millisecond, meterInterval

type backtestFlags struct {
	syncFlags
	scope            client.Scope
	against, tempDir string
	dialect          codec.Dialect
	json             bool
}

func (f *backtestFlags) addShared(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.scope.From, "from", "", "count only alerts with event times from this `TIME` on")
	flags.StringVar(&f.scope.To, "to", "", "count only alerts with event times before this `TIME`")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.server.add(cmd)
}

func backtestCommand() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:   "backtest PROJECT [[EVENT=]FILE...]",
		Short: "Say which alerts a change would have added and lost",
		Long: `Run a changed project over the past, and compare its alerts with those of the live version.
Nothing live is touched, and no agent runs.

Without files, the server tries what eddy apply would change on the events that it has stored, with
tables as they stood. With files, both versions run over them here, as with eddy run.

Exit status: 0 done, whatever differs; 1 failure; 2 usage; 3 done but some rows of the files were rejected or failed.`,
		Example: `  eddy backtest fraud --from 2026-03-01
  eddy backtest fraud payments.csv
  eddy backtest fraud payments.csv --against fraud-before`,
		Args: needs(1, filerun.MaxInputs),
		RunE: action(f.backtest),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.scope.Strategies, "strategy", nil, "compare the strategy of this `NAME` (default: all on which the change bears)")
	flags.BoolVar(&f.scope.History, "history", false, "let events that were loaded as history raise alerts too")
	flags.StringVar(&f.against, "against", "", "with files: compare with this `PROJECT`, and need no server")
	addInputFlags(cmd, &f.dialect, &f.tempDir)
	addBindingsFlag(cmd, &f.bindings)
	f.addShared(cmd)
	return cmd
}

func (f *backtestFlags) times() (compare.Range, error) {
	from, err := parseTimeFlag("--from", f.scope.From, event.Beginning)
	if err != nil {
		return compare.Range{}, err
	}
	to, err := parseTimeFlag("--to", f.scope.To, event.End)
	if err == nil && to <= from {
		err = usageError("--to is not after --from, so no alert could count")
	}
	return compare.Range{From: from, To: to}, err
}

func (f *backtestFlags) backtest(cmd *cobra.Command, args []string) error {
	times, err := f.times()
	switch {
	case err != nil:
		return err
	case len(args) > 1 && f.scope.History:
		return usageError("--history is for a server's stored events: all that is in files raises alerts")
	case len(args) > 1:
		return f.overFiles(cmd, args[0], args[1:], times)
	case f.against != "" || f.dialect != codec.Dialect{} || f.tempDir != "":
		return usageError("name the files to run over: --against, --encoding, --delimiter, --decimal, --sheet and --temp are for those")
	}
	return f.server.connected(f.onServer)(cmd, args)
}

func (f *backtestFlags) onServer(cmd *cobra.Command, c *client.Client, args []string) error {
	folder, _, comparison, err := f.compare(cmd, c, args[0], false)
	if err != nil {
		return err
	}
	edits, _ := threeway.Edits(folder.Project.Definitions(), comparison.Standings, true) // With force it refuses nothing.
	if behind := changedBy(comparison.Standings, threeway.Server); behind != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "The server has later versions of %s, and both sides run with those.\n", behind)
	}
	b, err := c.StartBacktest(cmd.Context(), edits, f.scope)
	if err != nil {
		return showMistakes(args[0], placeMistakes(err, folder, comparison.Standings, edits), cmd.ErrOrStderr())
	}
	if b, err = awaitBacktest(cmd.Context(), c, b); err != nil {
		return err
	}
	return f.print(cmd, b, func(p *page) {
		p.edits(edits)
		p.backtest(b)
	})
}

// awaitBacktest returns one that is done. If the command is interrupted, it cancels it.
func awaitBacktest(ctx context.Context, c *client.Client, b compare.Backtest) (_ compare.Backtest, err error) {
	interrupted, restoreSignals := interruptible(ctx)
	defer restoreSignals()
	var line atomic.Value
	line.Store("")
	meter, id := startMeter(func() string { return line.Load().(string) }), b.ID
	defer meter.stop()
	for wait := firstAsking; err == nil && b.State == compare.Running; wait = min(2*wait, lastAsking) {
		line.Store(fmt.Sprintf("Backtesting: %d%%, %s", 100*b.Progress.Done/max(b.Progress.Total, 1), filerun.Count(b.Events, "event")))
		time.Sleep(wait)
		b, err = c.Backtest(interrupted, id)
	}
	switch {
	case interrupted.Err() != nil:
		restoreSignals()
		return b, errors.Join(errors.New("the backtest was interrupted"), c.CancelBacktest(ctx, id))
	case err == nil && b.State == compare.Cancelled:
		err = errors.New("the backtest was cancelled on the server")
	case err == nil && b.State != compare.Done:
		err = fmt.Errorf("the backtest has failed: %s", plain(b.Error))
	}
	return b, err
}
