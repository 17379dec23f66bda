package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/starter"
)

var dateOrders = []string{string(codec.DayFirst), string(codec.MonthFirst), string(codec.YearFirst)}

type initFlags struct {
	from, order string
	options     starter.Options
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init FOLDER",
		Short: "Start a project, or draft one from a file of events",
		Long: `Write a small project to start from: an event, a strategy and a test. No file is ever overwritten.

With --from, the event is drafted from all the rows of a file, and none of their values is copied.
The other flags are for what that file cannot say for itself.

Exit status: 0 done, 1 failure, 2 usage, 3 done but some rows are broken.`,
		Example: `  eddy init fraud
  eddy init fraud --from payments.csv`,
		Args: needs(1, 1),
		RunE: action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "draft the event from this `FILE`, in any format that eddy run reads")
	flags.StringVar(&f.options.Event, "event", "", "the event's `NAME` (default: after the file)")
	flags.StringVar(&f.order, "date-order", "", "the `ORDER` of a date such as 03/04/2026: dmy, mdy or ymd")
	addDialectFlags(cmd, &f.options.Dialect)
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	dir, out := args[0], cmd.OutOrStdout()
	if f.order != "" && !slices.Contains(dateOrders, f.order) {
		return usageError("--date-order: %q is not dmy, mdy or ymd", f.order)
	}
	if f.options.Order = codec.DateOrder(f.order); f.from == "" {
		if cmd.Flags().NFlag() > 0 {
			return usageError("the flags describe a file of events: name it with --from")
		}
		files := starter.Example()
		if err := starter.Write(dir, files); err != nil {
			return err
		}
		printNextSteps(out, dir, files, filepath.Join(dir, starter.ExampleData))
		return nil
	}
	d, err := starter.DraftFrom(f.from, f.options)
	if err == nil {
		err = starter.Write(dir, d.Files)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The event %s reads %s of %s.\n\n", d.Event, filerun.Count(d.Rows, "row"), f.from)
	for _, role := range [][2]string{{"id", d.ID}, {"time", d.Time}, {"reference", d.Reference}, {"sensitive", strings.Join(d.Sensitive, ", ")}} {
		fmt.Fprintf(out, "  %-10s %s\n", role[0], cmp.Or(role[1], "none found"))
	}
	fmt.Fprintln(out)
	for _, doubt := range d.Doubts {
		fmt.Fprintf(out, "%s\n\n", doubt)
	}
	printNextSteps(out, dir, d.Files, f.from)
	if d.Rejected > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "\n%s\n", strings.Join(d.Causes, "\n"))
		return exitError{exitRejected, fmt.Errorf("%s would be rejected", filerun.Count(d.Rejected, "row"))}
	}
	return nil
}

func printNextSteps(out io.Writer, dir string, files []starter.File, data string) {
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	fmt.Fprintf(out, "Wrote %s in %s. Next:\n\n", strings.Join(names, ", "), dir)
	fmt.Fprintf(out, "  eddy test %[1]s\n  eddy run %[1]s %[2]s --format table\n  eddy serve %[1]s\n", shellWord(dir), shellWord(data))
}

var plainWord = regexp.MustCompile(`^[\pL\d_./:=,+@-]+$`)

// shellWord quotes a path so that it can be pasted into a shell.
func shellWord(path string) string {
	if path = filepath.ToSlash(path); plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
