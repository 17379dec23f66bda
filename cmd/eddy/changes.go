package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
)

// followPatience is how long a server that restarts during a warming is waited for.
const followPatience = 2 * time.Minute

func changesCommand() *cobra.Command {
	var server serverFlags
	var state, comment string
	var limit int
	cmd := &cobra.Command{
		Use: "changes [ID]", Short: "List a server's changes, show one, or approve, reject or cancel it", Args: needs(0, 1),
		Example: "  eddy changes --state waiting\n  eddy changes 12\n  eddy changes approve 12 6f1c…",
		RunE: server.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			if len(args) == 0 {
				changes, err := c.Changes(cmd.Context(), state, limit)
				if err != nil {
					return err
				}
				return listChanges(cmd.OutOrStdout(), changes)
			}
			change, err := c.Change(cmd.Context(), args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s, %s: %s\n\n", change.Author, toSecond(change.Time), plain(change.Comment))
				showChange(cmd.OutOrStdout(), change)
				fmt.Fprintln(cmd.OutOrStdout(), stateOf(change))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&state, "state", "", "list only those that are waiting, warming, applied, rejected, cancelled or failed")
	cmd.Flags().IntVar(&limit, "limit", 20, "list the latest `N`")
	end := func(do func(*cobra.Command, *client.Client, string) (client.Change, error)) func(*cobra.Command, []string) error {
		return server.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			change, err := do(cmd, c, args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), stateOf(change))
			}
			return err
		})
	}
	reject := &cobra.Command{
		Use: "reject ID", Short: "Reject someone else's change that waits for approval", Args: needs(1, 1),
		RunE: end(func(cmd *cobra.Command, c *client.Client, id string) (client.Change, error) {
			return c.Reject(cmd.Context(), id, comment)
		}),
	}
	reject.Flags().StringVarP(&comment, "comment", "m", "", "say why, in this `TEXT`")
	cmd.AddCommand(reject, &cobra.Command{
		Use: "approve ID DIGEST", Short: "Approve someone else's change, as `eddy changes ID` has shown it", Args: needs(2, 2),
		RunE: server.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			change, err := c.Approve(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return report(cmd, c, change)
		}),
	}, &cobra.Command{
		Use: "cancel ID", Short: "Cancel your own change that waits, or any that warms", Args: needs(1, 1),
		RunE: end(func(cmd *cobra.Command, c *client.Client, id string) (client.Change, error) {
			return c.Cancel(cmd.Context(), id)
		}),
	})
	server.add(cmd)
	return cmd
}

func addSubmissionFlags(cmd *cobra.Command, s *client.Submission) {
	cmd.Flags().StringVarP(&s.Comment, "comment", "m", "", "say why the change is made, in this `TEXT`")
	cmd.Flags().BoolVar(&s.DryRun, "dry-run", false, "only say what would change, and what that would do to state")
}

func needComment(s client.Submission) error {
	if strings.TrimSpace(s.Comment) == "" && !s.DryRun {
		return usageError("say why with --comment, or look first with --dry-run")
	}
	return nil
}

func listChanges(w io.Writer, changes []client.Change) error {
	table := newColumns(w, "ID", "STATE", "AUTHOR", "APPROVER", "TIME", "EDITS", "COMMENT")
	for _, c := range changes {
		edits := fmt.Sprint(len(c.Edits), " definitions")
		if len(c.Edits) == 1 {
			edits = c.Edits[0].Kind + " " + oneLine(c.Edits[0].Name)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", c.ID, c.State, c.Author, cmp.Or(c.Approver, "-"), toSecond(c.Time), edits, oneLine(c.Comment))
	}
	return table.Flush()
}

func showChange(w io.Writer, c client.Change) {
	for _, e := range c.Edits {
		fmt.Fprintf(w, "%s %s %s\n%s\n", e.Action, e.Kind, oneLine(e.Name), plain(e.Diff))
	}
	for _, effect := range c.Effects {
		fmt.Fprintf(w, "%s.\n", effect.Message)
	}
	for _, note := range c.Notes {
		fmt.Fprintf(w, "Note: %s.\n", plain(note))
	}
}

func percent(c client.Change) uint64 {
	return 100 * c.Progress.Done / max(c.Progress.Total, c.Progress.Done, 1)
}

func stateOf(c client.Change) string {
	switch c.State {
	case "planned":
		return "This was a dry run: nothing has changed."
	case "waiting":
		return fmt.Sprintf("Change %s waits until someone other than %s runs: eddy changes approve %[1]s %[3]s", c.ID, c.Author, cmp.Or(c.Digest, "DIGEST"))
	case "warming":
		return fmt.Sprintf("Change %s is warming (%d%%), while the live project runs. To end it: eddy changes cancel %[1]s", c.ID, percent(c))
	case "applied":
		return fmt.Sprintf("Change %s is applied.", c.ID)
	case "failed":
		return fmt.Sprintf("Change %s has failed, and nothing has changed: %s", c.ID, plain(c.Error))
	}
	return strings.TrimSuffix(fmt.Sprintf("Change %s was %s by %s: %s", c.ID, c.State, c.EndedBy, plain(c.Error)), ": ")
}

// report shows a change that has just been made, and follows it for as long as it warms.
func report(cmd *cobra.Command, c *client.Client, change client.Change) (err error) {
	out := cmd.OutOrStdout()
	showChange(out, change)
	if planned := change.Effects; change.State == "warming" {
		fmt.Fprintln(out, stateOf(change))
		if change, err = follow(cmd, c, change); err != nil {
			return err
		}
		for i, effect := range change.Effects {
			if i >= len(planned) || effect != planned[i] {
				fmt.Fprintf(out, "%s.\n", effect.Message)
			}
		}
	}
	if change.State == "failed" || change.State == "cancelled" {
		fmt.Fprintln(cmd.ErrOrStderr(), stateOf(change))
		return exitError{status: exitFailure}
	}
	_, err = fmt.Fprintln(out, stateOf(change))
	return err
}

func follow(cmd *cobra.Command, c *client.Client, change client.Change) (_ client.Change, err error) {
	var done atomic.Uint64
	m := startMeter(func() string { return fmt.Sprintf("warming: %d%%", done.Load()) })
	defer m.stop()
	c.Patience = followPatience
	tellRetries(c, m.share(cmd.ErrOrStderr()))
	for tick := time.Tick(meterInterval); err == nil && change.State == "warming"; {
		done.Store(percent(change))
		<-tick
		change, err = c.Change(cmd.Context(), change.ID)
	}
	return change, err
}
