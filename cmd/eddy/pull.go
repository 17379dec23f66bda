package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/threeway"
)

func pullCommand() *cobra.Command {
	var f syncFlags
	cmd := &cobra.Command{
		Use:   "pull PROJECT",
		Short: "Write what has changed on a server into a project's files",
		Long: `Write the definitions that have changed on a server into the files where they stand, and new ones into new files.
Your own edits stay. A definition that you have changed in the same place is left as it is, and reported.`,
		Args: needs(1, 1),
		RunE: f.server.connected(f.pull),
	}
	cmd.Flags().BoolVar(&f.submission.DryRun, "dry-run", false, "only say what would be written")
	f.add(cmd, "overwrite your edits of the definitions that the server has changed in the same place")
	return cmd
}

func (f *syncFlags) pull(cmd *cobra.Command, c *client.Client, args []string) error {
	folder, checkout, comparison, err := f.compare(cmd, c, args[0], true)
	if err != nil {
		return err
	}
	outcomes, err := threeway.Pull(folder, checkout, comparison.Standings, f.force, f.submission.DryRun)
	if err == nil && !f.submission.DryRun {
		err = checkout.Save(folder, comparison, nil)
	}
	if err != nil {
		return err
	}
	out, refused := cmd.OutOrStdout(), 0
	for _, o := range outcomes {
		if fmt.Fprintf(out, "%-8s %s  %s\n", cmp.Or(o.Action, "refused"), plain(o.Definition), o.Path); o.Reason != "" {
			refused++
			fmt.Fprintf(out, "         %s\n", plain(o.Reason))
		}
	}
	if len(outcomes) == 0 {
		fmt.Fprintln(out, "Nothing to pull.")
	} else if f.submission.DryRun {
		fmt.Fprintln(out, "This was a dry run: nothing was written.")
	}
	if ahead := changedBy(comparison.Standings, threeway.Folder); ahead != "" {
		fmt.Fprintf(out, "Your edits of %s are not applied yet.\n", ahead)
	}
	if refused > 0 {
		return errors.New("could not pull " + filerun.Count(refused, "definition"))
	}
	return nil
}
