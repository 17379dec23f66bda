package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init FOLDER",
		Short: "Start a project",
		Long:  "Write a small project to start from: an event, a strategy and a test. No file is ever overwritten.",
		Args:  needs(1, 1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			dir, files := args[0], starter.Example()
			if err := starter.Write(dir, files); err != nil {
				return err
			}
			var names []string
			for _, f := range files {
				names = append(names, f.Name)
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s in %s. Next:\n\n  eddy test %[2]s\n  eddy run %[2]s %[3]s --format table\n  eddy serve %[2]s\n",
				strings.Join(names, ", "), dir, filepath.Join(dir, starter.ExampleData))
			return err
		}),
	}
}
