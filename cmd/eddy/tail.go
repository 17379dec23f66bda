package main

import (
	"fmt"
	"net/url"

	"example.com/eddy/internal/client"
	"github.com/spf13/cobra"
)

// tailFilters are flags that become the parameters of a search.
var tailFilters = []struct{ flag, parameter, usage string }{
	{"event", "event", "only events of this `NAME`"},
	{"status", "status", "only those with this `STATUS`: accepted, duplicate, rejected or error"},
	{"source", "source", "only those from this `SOURCE`"},
	{"reference", "reference", "only those with this reference `VALUE`"},
	{"external-id", "externalId", "only those with this external `ID`"},
	{"from", "from", "only those timed at or after this `TIME`"},
	{"to", "to", "only those timed before this `TIME`"},
	{"outcome", "outcome", "only those with this `OUTCOME` in a strategy: late, noKey, suppressed or failed"},
	{"strategy", "strategy", "with --outcome, the `NAME` of that strategy"},
	{"after", "after", "start after the event with this `ID`; 0 is the beginning (default: now)"},
}

func tailCommand() *cobra.Command {
	var server serverFlags
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Print a server's events as they come",
		Long: `Print a server's events as they are stored, one JSON object a line, until Ctrl-C.
After a break it goes on where it was. The token is in EDDY_TOKEN.`,
		Example: `  eddy tail --event TrendingUp
  eddy tail --status rejected --after 0`,
		Args: cobra.NoArgs,
		RunE: server.connected(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			search := url.Values{}
			for _, filter := range tailFilters {
				if flag := cmd.Flag(filter.flag); flag.Changed {
					search.Set(filter.parameter, flag.Value.String())
				}
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			tellRetries(c, cmd.ErrOrStderr())
			err := c.Tail(ctx, search, cmd.OutOrStdout(), func() { fmt.Fprintln(cmd.ErrOrStderr(), "Following the server's events. Ctrl-C ends it.") })
			if ctx.Err() != nil {
				return nil
			}
			return err
		}),
	}
	server.add(cmd)
	server.addPatience(cmd)
	for _, filter := range tailFilters {
		cmd.Flags().String(filter.flag, "", filter.usage)
	}
	return cmd
}
