package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/client"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

func addBindingsFlag(cmd *cobra.Command, bindings *string) {
	cmd.Flags().StringVar(bindings, "bindings", "", "add an environment's connections and topics from this `FOLDER`")
}

// load reads and compiles a project, and prints any mistakes. The engine is for looking at, not for running.
func load(path, bindings string, stderr io.Writer) (*project.Project, *engine.Engine, error) {
	p, e, err := checked.Load(path, bindings)
	return p, e, showMistakes(path, err, stderr)
}

// readFolder reads a project that may need a server's definitions, and prints the mistakes that those could not make good.
func readFolder(path, bindings string, stderr io.Writer) (*project.Folder, error) {
	folder, err := project.ReadFolder(path, bindings)
	if err == nil && len(folder.Unreadable) > 0 {
		err = showMistakes(path, folder.Unreadable, stderr)
	}
	return folder, err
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
