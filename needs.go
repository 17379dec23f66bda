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
	for _, def := range p.Events {
		for _, topic := range []project.Text{def.Publish, def.Consume} {
			if topic.Set() {
				mistakes.At(topic, "this version of Eddy cannot read or write Kafka topics", "send events over HTTP, and pass them on with a webhook")
			}
		}
	}
	return mistakes
}
