package project

import "errors"

type section struct{}

func parseBool(string) (bool, bool) { return false, false }

var errUnfinished = errors.New("the loader is not finished")

// Load reads a project.
func Load(string) (*Project, Diagnostics, error) { return nil, nil, errUnfinished }

// Parse reads a project from memory.
func Parse(string, []byte) (*Project, Diagnostics) {
	return &Project{}, Diagnostics{{Message: errUnfinished.Error()}}
}

// JSONSchema returns the JSON Schema of a definition.
func JSONSchema() []byte { return nil }
