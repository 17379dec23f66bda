package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

type syncFlags struct {
	server     serverFlags
	submission client.Submission
	bindings   string
	force      bool
}

func applyCommand() *cobra.Command {
	var f syncFlags
	cmd := &cobra.Command{
		Use:   "apply PROJECT --comment TEXT",
		Short: "Make a running server take what has changed in a project's files",
		Long: `Send a server the definitions that have changed in a project's files, and say what that does to state.
All take effect together, or none. What others have changed on the server stays: eddy pull fetches it.`,
		Example: `  eddy apply fraud --dry-run
  eddy apply fraud --comment "Lower the threshold for new customers"`,
		Args: needs(1, 1),
		RunE: f.server.connected(f.apply),
	}
	addSubmissionFlags(cmd, &f.submission)
	f.add(cmd, "overwrite what the server has changed in the definitions that you have changed too")
	return cmd
}

func (f *syncFlags) add(cmd *cobra.Command, force string) {
	cmd.Flags().BoolVar(&f.force, "force", false, force)
	addBindingsFlag(cmd, &f.bindings)
	f.server.add(cmd)
}

// compare reads a folder, and asks the server how it stands.
func (f *syncFlags) compare(cmd *cobra.Command, c *client.Client, path string, rows bool) (
	folder *project.Folder, checkout threeway.Checkout, comparison threeway.FolderComparison, err error,
) {
	if folder, err = readFolder(path, f.bindings, cmd.ErrOrStderr()); err == nil {
		checkout, err = threeway.CheckoutOf(folder)
	}
	if err == nil {
		comparison, err = c.Compare(cmd.Context(), checkout, rows)
	}
	return folder, checkout, comparison, err
}

func changedBy(standings []threeway.Standing, side threeway.Side) string {
	var names []string
	for _, s := range standings {
		if s.Changed == side {
			names = append(names, plain(s.String()))
		}
	}
	return strings.Join(names, ", ")
}

func (f *syncFlags) apply(cmd *cobra.Command, c *client.Client, args []string) error {
	if err := needComment(f.submission); err != nil {
		return err
	}
	folder, checkout, comparison, err := f.compare(cmd, c, args[0], false)
	if err != nil {
		return err
	}
	local := folder.Project.Definitions()
	edits, err := threeway.Edits(local, comparison.Standings, f.force)
	if err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	if behind := changedBy(comparison.Standings, threeway.Server); behind != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "The server has later versions of %s. They stay: run `eddy pull` to fetch them.\n", behind)
	}
	var change client.Change
	if len(edits) > 0 {
		if change, err = c.Submit(cmd.Context(), f.submission, proposalsOf(edits, comparison.Standings), true); err != nil {
			return showMistakes(args[0], placeMistakes(err, folder, comparison.Standings, edits), cmd.ErrOrStderr())
		}
	}
	if !f.submission.DryRun && len(local)+len(edits) > 0 {
		if err := checkout.Save(folder, comparison, edits); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "eddy: cannot note where the folder stands, so the next apply may see a conflict:", err)
		}
	}
	if len(edits) == 0 {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "Nothing to apply.")
		return err
	}
	return report(cmd, c, change)
}

func standingOf(standings []threeway.Standing, d project.Definition) threeway.Standing {
	if i := slices.IndexFunc(standings, func(s threeway.Standing) bool { return s.Kind == d.Kind && s.Name == d.Name }); i >= 0 {
		return standings[i]
	}
	return threeway.Standing{}
}

func proposalsOf(edits []project.Definition, standings []threeway.Standing) (proposals []client.Proposal) {
	for _, d := range edits {
		s := standingOf(standings, d)
		if threeway.TextOf(d).Rows == s.LatestText.Rows {
			d.Rows = "" // The server has them.
		}
		proposals = append(proposals, client.Proposal{Edit: client.EditOf(d), Base: s.Latest})
	}
	return proposals
}
