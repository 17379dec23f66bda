package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/filesend"
)

type sendFlags struct {
	server  serverFlags
	sender  filesend.Sender
	dialect codec.Dialect
}

func sendCommand() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send [EVENT=]FILE...",
		Short: "Send files to a server",
		Long: `Send JSON Lines, JSON, CSV or .xlsx files to a server, read as "eddy run" reads them and in time order.
A FILE of - is standard input, which is read to its end first. The token is in EDDY_TOKEN.

A row that has no id gets one from its file's content and its place, so a send that was
interrupted can be run again. Bad rows are reported, and stored as rejected.

Exit status: 0 done, 1 failure, 2 usage, 3 done but some rows were rejected or in error.`,
		Example: `  eddy send examples/trend/payments.csv
  eddy send --history --source core Login=logins.jsonl.gz Payment=payments.csv`,
		Args: needs(1, filerun.MaxInputs),
		RunE: action(f.run),
	}
	f.server.add(cmd)
	f.server.addPatience(cmd)
	cmd.Flags().StringVar(&f.sender.Source, "source", "", "the `NAME` of the system that the events come from")
	cmd.Flags().BoolVar(&f.sender.History, "history", false, "load the past: build state, emit nothing and trigger no agent")
	addInputFlags(cmd, &f.dialect, &f.sender.TempDir)
	return cmd
}

func (f *sendFlags) run(cmd *cobra.Command, args []string) (err error) {
	s := &f.sender
	if s.Client, err = f.server.connect(); err != nil {
		return err
	}
	if s.Streams, err = s.Client.Streams(cmd.Context()); err != nil {
		return err
	}
	inputs, size, err := inputsOf(args, servedEvents(s.Streams), f.dialect)
	if err != nil {
		return err
	}
	meter := startMeter(func() string { return progressLine(&s.Progress, size, "Sending") })
	s.Reports = meter.share(cmd.ErrOrStderr())
	tellRetries(s.Client, s.Reports)
	summary, err := s.Do(cmd.Context(), inputs)
	meter.stop()
	if err != nil {
		return err
	}
	err = conclude(cmd, summary)
	tellWhatWaits(cmd, s.Client)
	return err
}

// tellWhatWaits says why a file's last alerts have not come, which eddy run would have printed.
func tellWhatWaits(cmd *cobra.Command, c *client.Client) {
	strategies, _ := c.Strategies(cmd.Context()) // A sender may not ask, and the events are stored either way.
	waits := false
	for _, s := range strategies {
		if s.NeedsAdvance {
			waits = true
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", s.Name, oneLine(s.Message))
		}
	}
	if waits {
		fmt.Fprintln(cmd.ErrOrStderr(), `If no more such events will come, advance on the console's Flows page, or POST {"to": TIME} to /v1/advance.`)
	}
}
