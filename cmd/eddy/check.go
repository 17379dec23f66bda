package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/engine"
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

func addBindingsFlag(cmd *cobra.Command, bindings *string) {
	cmd.Flags().StringVar(bindings, "bindings", "", "add an environment's connections and topics from this `FOLDER`")
}

// load reads and compiles a project, and prints any mistakes. The engine is for looking at, not for running.
func load(path, bindings string, stderr io.Writer) (*project.Project, *engine.Engine, error) {
	p, e, err := checked.Load(path, bindings)
	return p, e, showMistakes(path, err, stderr)
}

// showMistakes prints the mistakes that err lists, and returns an error that counts them. Any other error it returns as it is.
func showMistakes(path string, err error, stderr io.Writer) error {
	mistakes, is := errors.AsType[project.Diagnostics](err)
	if !is {
		return err
	}
	fmt.Fprintf(stderr, "%v\n\n", mistakes)
	return fmt.Errorf("%s has %s", path, filerun.Count(len(mistakes), "mistake"))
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
