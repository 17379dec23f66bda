package httpapi

import "github.com/danielgtaylor/huma/v2"

// TrialRequest is events for a strategy that need not be saved.
type TrialRequest struct {
	Edits    []Edit      `json:"edits,omitempty" maxItems:"10000"`
	Strategy string      `json:"strategy" minLength:"1"`
	Start    string      `json:"start,omitempty" doc:"Where the clock starts. Default: the newest event time that is sent, or else 2026-01-01T00:00:00Z."`
	Steps    []TrialStep `json:"steps" maxItems:"1000"`
}

// TrialStep has one of send, advance and rows.
type TrialStep struct {
	Send    string `json:"send,omitempty" doc:"The name of an event."`
	Advance string `json:"advance,omitempty" doc:"A duration, such as 5m."`
	Rows    string `json:"rows,omitempty" doc:"The name of a table."`
	Data    Object `json:"data,omitzero" doc:"One payload, or one row."`
}

// Trial is what came of a trial run.
type Trial struct {
	Now   string        `json:"now" format:"date-time"`
	Steps []TrialResult `json:"steps"`
	Test  string        `json:"test" doc:"The YAML of a test that repeats it."`
}

// TrialResult is what came of one step.
type TrialResult struct {
	EventID  string   `json:"eventId,omitempty" doc:"That of the event sent, within this trial."`
	Status   string   `json:"status,omitempty" enum:"accepted,duplicate,rejected,error"`
	Messages []string `json:"messages,omitempty"`
	Time     string   `json:"time" format:"date-time" doc:"The clock after the step."`
	Turns    []Turn   `json:"turns" doc:"Of the strategy and those that it reads."`
	Emitted  []Event  `json:"emitted"`
	Waiting  int      `json:"waiting,omitempty" doc:"How many events ordered strategies hold until the watermark reaches them. Advance the clock, or send later ones."`
}

func (a *API) routeTrials() {
	// Not for viewers: an edit could call a sensitive field plain, or filter on it.
	handle(a, route{
		id: "runTrial", pattern: "POST /v1/trials", who: operators, maxBody: maxDraftBytes, summary: "Send events to an unsaved strategy, on a simulated clock",
	}, a.runTrial)
}

func (a *API) runTrial(*exchange, *struct{ Body TrialRequest }) (Trial, error) {
	return Trial{}, huma.Error501NotImplemented("this server cannot run trials")
}
