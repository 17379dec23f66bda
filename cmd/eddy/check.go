package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
)

func checkCommand() *cobra.Command {
	var bindings string
	cmd := &cobra.Command{
		Use:   "check PROJECT",
		Short: "Report every mistake in a project",
		Long:  "Report every mistake in a project, which is one YAML file or a folder of them.",
		Args:  needs(1, 1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			p, _, err := load(args[0], bindings, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: no mistakes in %s\n", args[0], inventory(p))
			return nil
		}),
	}
	addBindingsFlag(cmd, &bindings)
	return cmd
}

// inventory returns "2 events, 1 strategy".
func inventory(p *project.Project) string {
	var kinds []string
	counts := map[string]int{}
	for _, d := range p.Documents {
		if counts[d.Kind]++; counts[d.Kind] == 1 {
			kinds = append(kinds, d.Kind)
		}
	}
	for i, kind := range kinds {
		kinds[i] = filerun.Count(counts[kind], kind)
	}
	if kinds == nil {
		return "an empty project"
	}
	return strings.Join(kinds, ", ")
}
