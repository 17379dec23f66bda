package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/httpapi/stream"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/suggest"
)

func addInputFlags(cmd *cobra.Command, d *codec.Dialect, tempDir *string) {
	cmd.Flags().StringVar(tempDir, "temp", "", "sort in this `FOLDER` (default: the system's temporary folder)")
	addDialectFlags(cmd, d)
}

func addDialectFlags(cmd *cobra.Command, d *codec.Dialect) {
	cmd.PreRunE = func(*cobra.Command, []string) error { return d.Check() }
	flags := cmd.Flags()
	flags.StringVar(&d.Encoding, "encoding", "", "the files' encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(&d.Delimiter, "delimiter", "", "what divides CSV cells: a character, tab or whitespace (default: as the header shows)")
	flags.StringVar(&d.Decimal, "decimal", "", "the decimal mark of amounts: . or ,")
	flags.StringVar(&d.Sheet, "sheet", "", "the sheet of a workbook (default: the one whose header names the fields)")
}

// takenEvent is what reading files needs to know of an event, be it from a project or from a server.
type takenEvent struct {
	name     string
	internal bool // The project makes it.
	dialect  codec.Dialect
}

func takenEvents(p *project.Project, e *engine.Engine) (events []takenEvent) {
	for _, d := range e.Events() {
		taken := takenEvent{name: d.Name, internal: e.Internal(d)}
		if def := p.Event(d.Name); def != nil {
			taken.dialect = def.CSV
		}
		events = append(events, taken)
	}
	return events
}

func servedEvents(streams []stream.Stream) (events []takenEvent) {
	for _, s := range streams {
		events = append(events, takenEvent{s.Name, s.Internal, s.Dialect()})
	}
	return events
}

// inputsOf reads the arguments [EVENT=]FILE. It also returns the files' size, or 0 if that is not known.
func inputsOf(args []string, events []takenEvent, override codec.Dialect) (inputs []filerun.Input, size int64, err error) {
	sized := true
	for _, arg := range args {
		name, path, err := eventAndPath(arg, events)
		if err != nil {
			return nil, 0, err
		}
		in := filerun.Input{Name: path, Event: name, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
		in.Dialect = override.Over(events[slices.IndexFunc(events, func(e takenEvent) bool { return e.name == name })].dialect)

		stat := func() (os.FileInfo, error) { return os.Stat(path) }
		if path == "-" {
			const stdin = "stdin"
			if slices.ContainsFunc(inputs, func(other filerun.Input) bool { return other.Name == stdin }) {
				return nil, 0, usageError("standard input can be read only once")
			}
			in.Name, in.Open, stat = stdin, func() (io.ReadCloser, error) { return os.Stdin, nil }, os.Stdin.Stat
		}
		info, err := stat()
		if err != nil {
			return nil, 0, fmt.Errorf("cannot read the input: %w", err)
		}
		if info.IsDir() {
			return nil, 0, usageError("%s is a folder: name the files in it", path)
		}
		inputs, size, sized = append(inputs, in), size+info.Size(), sized && info.Mode().IsRegular()
	}
	if !sized {
		size = 0
	}
	return inputs, size, nil
}

func eventAndPath(arg string, events []takenEvent) (name, path string, err error) {
	var all, outside []string
	for _, e := range events {
		if all = append(all, e.name); !e.internal {
			outside = append(outside, e.name)
		}
	}
	name, path, named := strings.Cut(arg, "=")
	if named && slices.Contains(all, name) {
		if path == "" {
			return "", "", usageError("%s: name a file after the =, with no space", arg)
		}
		return name, path, nil
	}
	if _, err := os.Stat(arg); named && err != nil && !strings.ContainsAny(name, `/\`) { // Otherwise the = is part of a path.
		return "", "", usageError("%s: the project has no event %s: %s", arg, name, cmp.Or(suggest.Fix(name, all), "add one"))
	}
	switch len(outside) {
	case 0:
		return "", "", usageError("%s: the project has no event that comes from outside: add one", arg)
	case 1:
		return outside[0], arg, nil
	}
	return "", "", usageError("%s: say which event it holds, as in %s=%s (the project takes %s)", arg, outside[0], arg, strings.Join(outside, ", "))
}
