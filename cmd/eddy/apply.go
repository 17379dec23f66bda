package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/filerun"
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

func (f *syncFlags) add(cmd *cobra.Command, force string) {
	cmd.Flags().BoolVar(&f.force, "force", false, force)
	addBindingsFlag(cmd, &f.bindings)
	f.server.add(cmd)
}

// compare reads a folder, and asks the server how it stands.
func (f *syncFlags) compare(cmd *cobra.Command, c *client.Client, path string, rows bool) (
	folder *project.Folder, checkout threeway.Checkout, comparison threeway.FolderComparison, err error,
) {
	if folder, err = project.ReadFolder(path, f.bindings); err == nil && len(folder.Unreadable) > 0 {
		err = showMistakes(path, folder.Unreadable, cmd.ErrOrStderr())
	}
	if err == nil {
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
		proposals = append(proposals, client.Proposal{Kind: d.Kind, Name: d.Name, Source: d.Source, Rows: d.Rows, Delete: d.Source == "", Base: s.Latest})
	}
	return proposals
}

// placeMistakes points the mistakes that a server has found at the folder's files.
func placeMistakes(err error, folder *project.Folder, standings []threeway.Standing, edits []project.Definition) error {
	var mistakes project.Diagnostics
	for _, m := range client.MistakesOf(err) {
		d := project.Definition{Kind: m.Kind, Name: m.Name}
		if d.Source = standingOf(standings, d).LatestText.Source; slices.ContainsFunc(edits, d.Is) {
			d = edits[slices.IndexFunc(edits, d.Is)]
		}
		mistakes.Add(folder.Place(d, m.Line, m.Column), m.Length, m.Message, m.Fix)
	}
	if mistakes == nil {
		return err
	}
	return mistakes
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
