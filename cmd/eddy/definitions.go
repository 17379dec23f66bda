package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
)

// definitionCommands are those that name a live definition.
func definitionCommands() []*cobra.Command {
	var server serverFlags
	var submission client.Submission
	var diffs, shadow bool
	changing := func(do func(*cobra.Command, *client.Client, []string) (client.Change, error)) func(*cobra.Command, []string) error {
		return server.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			change, err := do(cmd, c, args)
			if err != nil {
				return err
			}
			return report(cmd, c, change)
		})
	}
	list := &cobra.Command{
		Use: "definitions [KIND [NAME]]", Short: "List a server's definitions and who uses them, or print one", Args: needs(0, 2),
		RunE: server.connected(showDefinitions),
	}
	history := &cobra.Command{
		Use: "history KIND NAME", Short: "List a definition's versions", Args: needs(2, 2), Example: "  eddy history strategy TrendingUp --diff",
		RunE: server.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			return showHistory(cmd, c, args, diffs)
		}),
	}
	history.Flags().BoolVar(&diffs, "diff", false, "show what each version changed")
	rollback := &cobra.Command{
		Use: "rollback KIND NAME [VERSION]", Short: "Make an earlier version live again: by default, the one before the latest", Args: needs(2, 3),
		RunE: changing(func(cmd *cobra.Command, c *client.Client, args []string) (client.Change, error) {
			return rollBack(cmd, c, submission, args)
		}),
	}
	duplicate := &cobra.Command{
		Use: "copy KIND NAME NEW-NAME", Short: "Copy a definition under a new name", Args: needs(3, 3), Example: "  eddy copy strategy TrendingUp TrendingUp2 --shadow",
		RunE: changing(func(cmd *cobra.Command, c *client.Client, args []string) (client.Change, error) {
			return c.Copy(cmd.Context(), submission, args[0], args[1], args[2], shadow)
		}),
	}
	duplicate.Flags().BoolVar(&shadow, "shadow", false, "make the copy of a strategy a shadow, which only records what it would emit")
	remove := &cobra.Command{
		Use: "delete KIND NAME --comment TEXT", Short: "Delete a definition that nothing uses", Args: needs(2, 2),
		RunE: changing(func(cmd *cobra.Command, c *client.Client, args []string) (client.Change, error) {
			if err := needComment(submission); err != nil {
				return client.Change{}, err
			}
			d, err := c.Definition(cmd.Context(), args[0], args[1])
			if err != nil {
				return client.Change{}, err
			}
			return c.Submit(cmd.Context(), submission, []client.Proposal{{Kind: d.Kind, Name: d.Name, Delete: true, Base: d.Version}}, false)
		}),
	}
	commands := []*cobra.Command{list, history, rollback, duplicate, remove}
	for i, cmd := range commands {
		if server.add(cmd); i >= 2 {
			addSubmissionFlags(cmd, &submission)
		}
	}
	return commands
}

func usersOf(d client.Definition) string {
	var users []string
	for _, u := range d.Usages {
		users = append(users, fmt.Sprintf("%s %s (%s)", u.Kind, oneLine(u.Name), oneLine(u.How)))
	}
	return strings.Join(users, ", ")
}

func showDefinitions(cmd *cobra.Command, c *client.Client, args []string) error {
	if len(args) == 2 {
		d, err := c.Definition(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		if d.ReadOnly {
			fmt.Fprintln(cmd.ErrOrStderr(), "Its text is only on the server's own disk.")
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Used by %s.\n", cmp.Or(usersOf(d), "nothing"))
		_, err = fmt.Fprint(cmd.OutOrStdout(), plain(d.Source))
		return err
	}
	definitions, err := c.Definitions(cmd.Context(), strings.Join(args, ""))
	if err != nil {
		return err
	}
	table := newColumns(cmd.OutOrStdout(), "KIND", "NAME", "VERSION", "AUTHOR", "USED BY")
	for _, d := range definitions {
		version := fmt.Sprint(d.Version)
		if d.ReadOnly {
			version = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", d.Kind, oneLine(d.Name), version, cmp.Or(d.Author, "-"), cmp.Or(usersOf(d), "-"))
	}
	return table.Flush()
}

func showHistory(cmd *cobra.Command, c *client.Client, args []string, diffs bool) error {
	versions, err := c.Versions(cmd.Context(), args[0], args[1])
	if err != nil {
		return err
	}
	for _, v := range versions {
		what := fmt.Sprint("version ", v.Version)
		if v.Deleted {
			what += " (deleted)"
		}
		if v.Approver != "" {
			v.Author += ", approved by " + v.Approver
		}
		if fmt.Fprintf(cmd.OutOrStdout(), "%s, %s, %s: %s\n", what, toSecond(v.Time), v.Author, oneLine(v.Comment)); diffs {
			fmt.Fprintln(cmd.OutOrStdout(), plain(v.Diff))
		}
	}
	return nil
}

func rollBack(cmd *cobra.Command, c *client.Client, s client.Submission, args []string) (client.Change, error) {
	versions, err := c.Versions(cmd.Context(), args[0], args[1])
	if err != nil {
		return client.Change{}, err
	} else if len(versions) < 2 {
		return client.Change{}, fmt.Errorf("the %s %s has no earlier version", args[0], args[1])
	}
	to := versions[1].Version
	if len(args) == 3 {
		if to, err = strconv.ParseUint(args[2], 10, 63); err != nil || !slices.ContainsFunc(versions, func(v client.Version) bool { return v.Version == to }) {
			return client.Change{}, usageError("%q is not a version of it: give one from 1 to %d", args[2], versions[0].Version)
		}
	}
	return c.Rollback(cmd.Context(), s, args[0], args[1], to, versions[0].Version)
}
