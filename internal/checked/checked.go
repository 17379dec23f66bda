// Package checked is the one way from a path to a project that may be run.
package checked

import (
	"slices"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/scenario"
)

// Load reads and compiles a project and its tests, with bindings unless that is "". If they have mistakes,
// the error is [project.Diagnostics] with all of them. The engine is for looking at, not for running.
func Load(path, bindings string) (*project.Project, *engine.Engine, error) {
	p, mistakes, err := project.LoadBound(path, bindings)
	if err != nil {
		return nil, nil, err
	}
	e, more := engine.Compile(p, nil)
	if mistakes = slices.Concat(mistakes, more, scenario.Check(p, e)).Sorted(); len(mistakes) > 0 {
		return nil, nil, mistakes
	}
	return p, e, nil
}
