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
	if err := check(p, e, mistakes, more); err != nil {
		return nil, nil, err
	}
	return p, e, nil
}

// Folder is [Load] for [project.ReadFolder]. It returns the folder even if that has mistakes.
func Folder(path, bindings string) (*project.Folder, error) {
	f, err := project.ReadFolder(path, bindings)
	if err != nil {
		return nil, err
	}
	e, more := engine.Blank(f.Project, nil)
	return f, check(f.Project, e, f.Mistakes, more)
}

// With is [Load] for [project.Project.With]. It returns the project and its engine, whose tables are empty, even if they have mistakes.
func With(base *project.Project, definitions []project.Definition) (*project.Project, *engine.Engine, error) {
	p, mistakes := base.With(definitions)
	e, more := engine.Blank(p, nil)
	return p, e, check(p, e, mistakes, more)
}

func check(p *project.Project, e *engine.Engine, loading, compiling project.Diagnostics) error {
	if mistakes := slices.Concat(loading, compiling, scenario.Check(p, e)).Sorted(); len(mistakes) > 0 {
		return mistakes
	}
	return nil
}
