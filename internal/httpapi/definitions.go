package httpapi

import (
	"slices"

	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
)

// Definition is a live definition.
type Definition struct {
	Kind        string  `json:"kind" enum:"event,payload,table,strategy,agent,namespace,connection,topic,test"`
	Name        string  `json:"name"`
	Label       string  `json:"label,omitempty"`
	Description string  `json:"description,omitempty"`
	Version     uint64  `json:"version" doc:"From 1, or 0 if it is read only."`
	Author      string  `json:"author,omitempty"`
	Time        string  `json:"time,omitempty" format:"date-time"`
	Source      string  `json:"source" doc:"Its YAML. It is empty if it is read only, and masked for roles below operator."`
	ReadOnly    bool    `json:"readOnly,omitempty" doc:"It is a connection or a binding, which is read from the server's own disk."`
	Type        string  `json:"type,omitempty" enum:"kafka,http,postgres" doc:"Of a connection."`
	Usages      []Usage `json:"usages" doc:"Who uses it."`
}

// Usage is a reference to a definition.
type Usage struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	How  string `json:"how" doc:"The key under which it is written, such as from or lookup, or prefix for a name in a namespace."`
}

// Definitions lists the live definitions, in the project's order.
type Definitions struct {
	Revision        uint64       `json:"revision" doc:"It grows with every change that takes effect."`
	RequireApproval bool         `json:"requireApproval"`
	Definitions     []Definition `json:"definitions"`
}

// Version is one version of a definition.
type Version struct {
	Version  uint64 `json:"version"`
	Change   string `json:"change,omitempty" doc:"The id of the change that made it."`
	Author   string `json:"author"`
	Approver string `json:"approver,omitempty"`
	Time     string `json:"time" format:"date-time"`
	Comment  string `json:"comment"`
	Source   string `json:"source"`
	Deleted  bool   `json:"deleted,omitempty"`
	Diff     string `json:"diff" doc:"From the version before, as a unified diff. That of a table's rows follows it."`
}

// Versions lists a definition's versions, newest first.
type Versions struct {
	Versions []Version `json:"versions"`
}

// DefinitionPath names a definition.
type DefinitionPath struct {
	Kind string `path:"kind" enum:"event,payload,table,strategy,agent,namespace,connection,topic,test"`
	Named
}

type definitionsInput struct {
	Kind string `query:"kind" enum:"event,payload,table,strategy,agent,namespace,connection,topic,test"`
}

const oneDefinition = "/v1/definitions/{kind}/{name}"

func (a *API) routeDefinitions() {
	handle(a, route{id: "listDefinitions", pattern: "GET /v1/definitions", who: readers, summary: "List the live definitions"},
		func(x *exchange, in *definitionsInput) (Definitions, error) {
			entries, revision, err := a.registry.Definitions()
			entries = slices.DeleteFunc(entries, func(e registry.Entry) bool { return in.Kind != "" && e.Kind != in.Kind })
			return Definitions{revision, a.registry.RequiresApproval(), each(entries, x.view().definition)}, err
		})
	handle(a, route{id: "getDefinition", pattern: "GET " + oneDefinition, who: readers, summary: "Get a live definition, and who uses it"},
		func(x *exchange, in *DefinitionPath) (Definition, error) {
			entry, err := a.registry.Definition(in.Kind, in.Name)
			if err != nil {
				return Definition{}, err
			}
			return x.view().definition(entry), nil
		})
	handle(a, route{id: "listVersions", pattern: "GET " + oneDefinition + "/versions", who: readers, summary: "List a definition's versions"}, a.versions)
}

func (v view) definition(e registry.Entry) Definition {
	d := Definition{
		Kind: e.Kind, Name: e.Name.Value, Label: e.Label, Description: e.Description, ReadOnly: !e.Portable(),
		Usages: each(e.Usages, func(u project.Usage) Usage { return Usage(u) }),
	}
	if c := v.api.node.Project().Connection(d.Name); e.Kind == "connection" && c != nil {
		d.Type = c.Type()
	} else if e.Portable() {
		d.Version, d.Author, d.Time, d.Source = e.Version.Number, e.Version.Author, timeText(e.Version.Time), v.source(e.Kind, e.Version.Source)
	}
	return d
}

func (a *API) versions(x *exchange, in *DefinitionPath) (Versions, error) {
	all, err := a.registry.Versions(in.Kind, in.Name)
	before := ""
	versions := each(all, func(v registry.Version) Version {
		version := Version{
			Version: v.Number, Change: idText(v.Change), Author: v.Author, Approver: v.Approver, Time: timeText(v.Time), Comment: v.Comment,
			Source: x.view().source(v.Kind, v.Source), Deleted: v.Deleted, Diff: x.view().diff(v.Kind, v.Name, before, v.Source, v.RowsDiff),
		}
		before = v.Source
		return version
	})
	slices.Reverse(versions)
	return Versions{versions}, err
}
