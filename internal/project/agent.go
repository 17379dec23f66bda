package project

import "time"

// Agent is an agent document. Like a strategy, it is not Broken by a mistake in an action.
type Agent struct {
	Document
	Trigger []Text // Only events that exist.
	When    Text
	Bundle  *Bundle
	Do      []Action
	Retry   []time.Duration // The waits before each retry, with their default.
	Inline  bool
}

// Bundle says which events an agent handles together. At least one of Until, After and Max is set.
type Bundle struct {
	By, Until []Text
	After     Duration
	Max       int
}

// Action is one action of an agent. Step has its label and place, and its lookup,
// let or filter. Exactly one kind is set, or none where it is Broken.
type Action struct {
	Step
	Publish, Upsert *Write
	Delete          *Delete
	Webhook         *Webhook
	SQL             *SQL
	Handler         Text
}

// Write publishes an event or upserts a table's row.
type Write struct {
	Target Text
	Fields []Named // Fields that Target has. If nil, they come from the row by name.
}

// Delete removes a table's row.
type Delete struct {
	Table Text
	Key   []Text // An expression for each field of the table's key.
}

// Webhook calls an http connection.
type Webhook struct {
	Connection, Path Text
	Body             []Named // If nil, the envelope is sent.
	CloudEvents      bool    // Its format is cloudevents.
}

// SQL runs a statement on a postgres connection.
type SQL struct {
	Connection, Query Text
	Params            []Text // Expressions for $1, $2 and so on.
}

// Namespace is a namespace document.
type Namespace struct {
	Document
	Workers int // With its default.
}

// DefaultWorkers is how many deliveries a namespace makes at once unless it says otherwise.
const DefaultWorkers = 8
