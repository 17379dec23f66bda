// Package project reads a project's definitions, and reports every mistake in
// them that can be seen without knowing the types of expressions.
//
// Loading has three stages. Files are cut into documents, and each is parsed on
// its own into nodes. The grammar, the one description of every key, then checks
// each document's structure; it also gives the JSON Schema and the reference page.
// Last, the documents are assembled into a [Project] and held against each other.
//
// No stage stops at a mistake. What was reported reads as absent from then on,
// and what holds it or depends on it is marked Broken without a further message.
// A project that came with diagnostics is fit only for finding more of them.
package project

import (
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// Text is a scalar as it was written.
type Text struct {
	Value  string
	Pos    Pos
	Quoted bool
	// implied marks a default. Its Pos is that of the text it was taken from.
	implied bool
}

// Set reports whether the key was written.
func (t Text) Set() bool { return t.Pos.Line != 0 && !t.implied }

// or returns t if it was written, and else value as a default that points at from.
func (t Text) or(value string, from Text) Text {
	if t.Set() {
		return t
	}
	return Text{Value: value, Pos: from.Pos, implied: true}
}

// Duration is a length of time, with its place.
type Duration struct {
	Value time.Duration
	Pos   Pos
}

// Set reports whether the key was written.
func (d Duration) Set() bool { return d.Pos.Line != 0 }

// Named is one entry of a map such as {Name: EXPR}.
type Named struct{ Name, Value Text }

// Project is every definition that could be read, in file order. Names are unique in each list.
type Project struct {
	Events      []*Event
	Payloads    []*Payload
	Tables      []*Table
	Strategies  []*Strategy
	Agents      []*Agent
	Namespaces  []*Namespace
	Connections []*Connection
	Topics      []*Topic
	Tests       []*Test
	// Documents are those of all kinds.
	Documents []*Document

	byName map[identity]any
	stages []string // Sorted.
	// referred is the loader's references.
	referred map[Pos]identity

	// For [Project.With]: the connections and all bindings, and what the loader would otherwise read again.
	local  []source
	parsed map[Definition]source
	tables map[*node]*Table
}

type identity struct{ kind, name string }

func find[T any](p *Project, kind, name string) *T {
	definition, _ := p.byName[identity{kind, name}].(*T)
	return definition
}

// Event returns the event document of that name, or nil. An event whose fields are inferred has none.
func (p *Project) Event(name string) *Event { return find[Event](p, "event", name) }

// Payload returns the payload of that name, or nil.
func (p *Project) Payload(name string) *Payload { return find[Payload](p, "payload", name) }

// Table returns the table of that name, or nil.
func (p *Project) Table(name string) *Table { return find[Table](p, "table", name) }

// Strategy returns the strategy of that name, or nil.
func (p *Project) Strategy(name string) *Strategy { return find[Strategy](p, "strategy", name) }

// Agent returns the agent of that name, or nil.
func (p *Project) Agent(name string) *Agent { return find[Agent](p, "agent", name) }

// Namespace returns the namespace document of that name, or nil. A prefix needs none.
func (p *Project) Namespace(name string) *Namespace { return find[Namespace](p, "namespace", name) }

// Connection returns the connection of that name, or nil.
func (p *Project) Connection(name string) *Connection { return find[Connection](p, "connection", name) }

// Topic returns the topic of that name, or nil.
func (p *Project) Topic(name string) *Topic { return find[Topic](p, "topic", name) }

// Document is what every kind has.
type Document struct {
	Kind                           string
	Name                           Text
	Label, ShortLabel, Description string
	Pos                            Pos
	// Broken says that a mistake was reported in it, or in what it inherits, that leaves
	// it incomplete. What refers to it stays quiet about what is missing.
	Broken bool
	// Source is the document's own text with its comments, in UTF-8 with \n line ends.
	// It can be parsed alone. That of a connection may hold secrets.
	Source string

	root  *node
	chunk chunk
	bound bool          // As in a source.
	rows  func() string // As in a [Definition], if there are any.
}

// Data returns the document with its aliases expanded. Two documents that differ
// only in comments, quotes and layout have the same [Data.JSON].
func (d *Document) Data() Data { return d.root.data() }

// Payload is a payload document, with all that it inherits, from the root payload down.
type Payload struct {
	Document
	Extends  Text
	Schema   event.Schema
	Validate []Check
	Enrich   []Step
	View     []Group
}

// Event is an event document, with all that it inherits: Schema, Validate, Enrich and View run from the root payload down.
type Event struct {
	Document
	Payload             Text
	Schema              event.Schema
	Type, Subtype       Text           // Type.Value has its default.
	ID, Time, Reference Text           // Checked against Schema.
	Zone                *time.Location // Never nil.
	Validate            []Check
	Enrich              []Step
	View                []Group
	ClosesBundle        bool // Its classification is bundle.
	Publish, Consume    Text // Topics.
	CSV                 codec.Dialect
	Remember            Duration // Value has its default.
	Retention           Duration // For ever, if not set.
}

// Check is one rule of validate. Message.Value has its default, which quotes the check.
type Check struct{ Check, Message Text }

// Group is a titled group of fields in the console.
type Group struct {
	Title  string
	Fields []Text
}

// Table is a table document.
type Table struct {
	Document
	Schema event.Schema
	Key    []Text         // Checked against Schema.
	Zone   *time.Location // Never nil.
	CSV    codec.Dialect
	File   Text
	// Rows are the inline rows or those of its file, decoded and checked. A bad
	// row is reported and left out, and does not make the table Broken.
	Rows        [][]event.Value
	Connection  Text // Set for a table that lives elsewhere.
	Query, Path Text // The one that suits Connection.
	Cache       Duration
}
