package eddy

import (
	"example.com/eddy/internal/project"
)

// unmet reports all that a project asks for and would not get.
func unmet(p *project.Project, handlers map[string]Handler) (mistakes project.Diagnostics) {
	for _, agent := range p.Agents {
		for _, action := range agent.Do {
			if name := action.Handler; name.Set() && handlers[name.Value] == nil {
				mistakes.At(name, "this program has no handler "+name.Value,
					"run the project from a Go program that gives it in eddy.Options.Handlers, or use a webhook")
			}
		}
	}
	return mistakes
}
