// Package catalog describes a project to other tools: each event as JSON Schema
// 2020-12, and all that goes in and out as AsyncAPI 3.
//
// A schema describes payloads as Eddy writes them. Eddy reads those too, and more
// spellings besides. Of a connection, only its host is ever shown, and no variable
// is expanded, so a catalogue is the same wherever it is made and holds no secret.
package catalog

import (
	"bytes"
	"encoding/json"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
)

// Catalog describes one project at one stage. It is safe for concurrent use.
type Catalog struct {
	project *project.Project
	engine  *engine.Engine
	stage   string
}

// New returns the catalogue of a project that has no mistakes. It only looks at the engine, which must not run.
func New(p *project.Project, e *engine.Engine, stage string) *Catalog { return &Catalog{p, e, stage} }

// Events returns the names of all events, declared or inferred.
func (c *Catalog) Events() (names []string) {
	for _, d := range c.engine.Events() {
		names = append(names, d.Name)
	}
	return names
}

// Schema returns the JSON Schema of an event's payload, or nil if there is no such event.
func (c *Catalog) Schema(name string) []byte {
	d := c.engine.Event(name)
	if d == nil {
		return nil
	}
	schema := c.payload(d)
	schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	return marshal(schema)
}

type object map[string]any

// with sets a member, unless its text is empty.
func (o object) with(name, text string) object {
	if text != "" {
		o[name] = text
	}
	return o
}

// members is an object that keeps its order, as forms and code are generated in it.
type members []member

type member struct {
	name  string
	value any
}

func (m members) MarshalJSON() ([]byte, error) {
	b, comma := []byte{'{'}, ""
	for _, member := range m {
		b = append(append(b, comma...), marshal(member.name)...)
		b, comma = append(append(b, ':'), marshal(member.value)...), ","
	}
	return append(b, '}'), nil
}

func marshal(v any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		panic(err) // All that is encoded is made here.
	}
	return b.Bytes()
}
