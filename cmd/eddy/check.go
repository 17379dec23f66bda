package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/scenario"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check PROJECT",
		Short: "Report every mistake in a project",
		Long:  "Report every mistake in a project, which is one YAML file or a folder of them.",
		Args:  needs(1, 1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			p, _, err := load(args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: no mistakes in %s\n", args[0], inventory(p))
			return nil
		}),
	}
}

// load reads and compiles a project, and prints any mistakes. The engine is for looking at, not for running.
func load(path string, stderr io.Writer) (*project.Project, *engine.Engine, error) {
	p, mistakes, err := project.Load(path)
	if err != nil {
		return nil, nil, err
	}
	e, more := engine.Compile(p, nil)
	if mistakes = slices.Concat(mistakes, more, scenario.Check(p, e)).Sorted(); len(mistakes) > 0 {
		fmt.Fprintf(stderr, "%v\n\n", mistakes)
		return nil, nil, fmt.Errorf("%s has %s", path, filerun.Count(len(mistakes), "mistake"))
	}
	return p, e, nil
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
