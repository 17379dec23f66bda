package httpapi

import (
	"strings"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
)

// maxDraftBytes bounds a body that holds definitions, with the rows of tables' files.
const maxDraftBytes = 64 << 20

// Edit is a definition as it is to be.
type Edit struct {
	Kind   string `json:"kind" enum:"event,payload,table,strategy,agent,namespace,topic,test"`
	Name   string `json:"name" minLength:"1" maxLength:"1000"`
	Source string `json:"source,omitempty" doc:"Its YAML. Needed unless it is deleted."`
	Rows   string `json:"rows,omitempty" doc:"Those of a table that has a file, as JSON Lines. Without them, it keeps those that it has."`
	Delete bool   `json:"delete,omitempty"`
}

// Mistake is one mistake in a definition.
type Mistake struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Line    int    `json:"line" doc:"In the definition's source, from 1."`
	Column  int    `json:"column" doc:"In characters, from 1."`
	Length  int    `json:"length"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func mistakeOf(d project.Diagnostic) Mistake {
	m := Mistake{Line: d.Pos.Line, Column: d.Pos.Column, Length: d.Length, Message: d.Message, Fix: d.Fix}
	if d.Pos.File != nil {
		m.Kind, m.Name, _ = strings.Cut(d.Pos.File.Name, " ")
	}
	return m
}

func definitionsOf(edits []Edit) ([]project.Definition, error) {
	for _, e := range edits {
		if e.Delete == (e.Source != "") {
			return nil, invalid("give the %s %.100q either a source or delete: true", e.Kind, e.Name)
		}
	}
	return each(edits, func(e Edit) project.Definition {
		return project.Definition{Kind: e.Kind, Name: e.Name, Source: e.Source, Rows: e.Rows}
	}), nil
}

// draft returns the live project with edits that are not saved. If it has mistakes, the
// error is [project.Diagnostics], and the project and its engine are fit only for looking at.
func (a *API) draft(edits []Edit) (*project.Project, *engine.Engine, error) {
	definitions, err := definitionsOf(edits)
	if err != nil {
		return nil, nil, err
	}
	live := a.node.Project()
	return checked.With(live, project.Edit(live.Definitions(), definitions))
}
