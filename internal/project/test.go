package project

import "example.com/eddy/event"

// Test is a test document.
type Test struct {
	Document
	Start *event.Time
	Steps []TestStep
}

// TestStep is one step of a test. A Broken one holds only its place.
type TestStep struct {
	Broken  bool
	Pos     Pos
	Send    Text
	Rows    Text
	Data    []Data // Of send or rows: each event or row. A send without data has one empty object.
	Source  string
	Status  event.Status
	Advance Duration
	Restart bool
	Expect  []Expected
	Counts  []Counts
	Calls   []Expected // By agent.
	Apply   *Change
}

// Change is a definition that a test applies.
type Change struct {
	Kind string
	Name Text
	// Project is the whole project, without tests, after this change and the test's earlier ones.
	Project *Project
}

// Expected lists all the events of one name that a step expects.
type Expected struct {
	Name   Text
	Events []Data
}

// Counts are the totals that a step expects of one strategy.
type Counts struct {
	Strategy Text
	Totals   []Named // in, emitted, late, noKey, suppressed or failed, each a whole number.
}
