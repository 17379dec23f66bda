package httpapi

import (
	"errors"

	"golang.org/x/sync/semaphore"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/trial"
)

// maxTrials is how many run at once. Others wait.
const maxTrials = 2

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
	Test  string        `json:"test" doc:"The YAML of a test that repeats it, or a comment that says why there can be none."`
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
	a.trying = semaphore.NewWeighted(maxTrials)
	// Not for viewers: an edit could call a sensitive field plain, or filter on it.
	handle(a, route{
		id: "runTrial", pattern: "POST /v1/trials", who: operators, maxBody: maxDraftBytes, summary: "Send events to an unsaved strategy, on a simulated clock",
	}, a.runTrial)
}

func (a *API) runTrial(x *exchange, in *struct{ Body TrialRequest }) (Trial, error) {
	start, err := parseTime("start", in.Body.Start, event.Beginning)
	if err == nil {
		err = a.trying.Acquire(x.context(), 1)
	}
	if err != nil {
		return Trial{}, err
	}
	defer a.trying.Release(1)
	p, _, err := a.draft(in.Body.Edits)
	if err != nil {
		return Trial{}, err
	}
	t, err := trial.Run(x.context(), trial.Request{
		Project: p, Strategy: in.Body.Strategy, Start: start, Rows: a.node.RowsNow,
		Steps: each(in.Body.Steps, func(s TrialStep) trial.Step {
			return trial.Step{Send: s.Send, Advance: s.Advance, Rows: s.Rows, Data: s.Data.RawMessage}
		}),
	})
	if refusal, is := errors.AsType[trial.Refusal](err); is {
		err = invalid("%s", refusal)
	}
	if err != nil {
		return Trial{}, err
	}
	v := x.view()
	v.unstored = true
	return Trial{timeText(t.Now), each(t.Steps, func(r trial.Result) TrialResult {
		result := TrialResult{EventID: idText(r.EventID), Messages: r.Messages, Time: timeText(r.Time), Turns: each(r.Turns, v.turn), Waiting: r.Waiting}
		if r.EventID != 0 {
			result.Status = r.Status.String()
		}
		result.Emitted = each(r.Emitted, func(e *event.Event) Event { return encoded(v.appendEvent(nil, &node.Stored{Event: *e}, 0)) })
		return result
	}), t.Test}, nil
}
