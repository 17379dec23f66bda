package httpapi

import (
	"context"
	"time"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/registry"
	"example.com/eddy/internal/threeway"
)

// How long a call waits for a change that warms: unless it is asked to wait, and if it is.
const briefWait, longWait = time.Second, time.Minute

// ChangeHead is who has made a change, and where it stands.
type ChangeHead struct {
	ID       string          `json:"id" doc:"Empty for a dry run."`
	State    string          `json:"state" enum:"planned,waiting,warming,applied,rejected,cancelled,failed"`
	Author   string          `json:"author"`
	Approver string          `json:"approver,omitempty"`
	Time     string          `json:"time" format:"date-time" doc:"When it was submitted."`
	Comment  string          `json:"comment"`
	Progress *ChangeProgress `json:"progress,omitempty" doc:"While it warms."`
	EndedBy  string          `json:"endedBy,omitempty" doc:"Who has rejected or cancelled it."`
	Error    string          `json:"error,omitempty" doc:"Why it has failed, or was rejected."`
}

// ChangeSummary is a change in a list.
type ChangeSummary struct {
	ChangeHead
	Edits []EditHead `json:"edits"`
}

// Change is a set of edits that take effect together.
type Change struct {
	ChangeHead
	Digest  string       `json:"digest" doc:"What an approval names. It is empty for roles below operator."`
	Edits   []ChangeEdit `json:"edits"`
	Effects []Effect     `json:"effects"`
	Notes   []string     `json:"notes"`
	Allowed []string     `json:"allowed" enum:"approve,reject,cancel" doc:"What the caller may now do to it."`
}

// EditHead names a definition that a change touches.
type EditHead struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Action string `json:"action" enum:"add,change,delete"`
}

// ChangeEdit is what a change does to one definition.
type ChangeEdit struct {
	EditHead
	Base    uint64 `json:"base" doc:"The version that it replaces, or 0."`
	Version uint64 `json:"version,omitempty" doc:"The one that it has made."`
	Before  string `json:"before"`
	After   string `json:"after"`
	Diff    string `json:"diff"`
}

// Effect is what a change does to a strategy's state.
type Effect struct {
	Strategy    string `json:"strategy"`
	Fate        string `json:"fate" enum:"kept,warmed,dropped"`
	KeptSteps   []int  `json:"keptSteps" doc:"Steps that have state, from 1."`
	WarmedSteps []int  `json:"warmedSteps"`
	PartialFrom string `json:"partialFrom,omitempty" format:"date-time" doc:"Retention had removed the events before this, which the warming needed."`
	Message     string `json:"message"`
}

// ChangeProgress is how many of the journal's positions a warming has read.
type ChangeProgress struct {
	Done  uint64 `json:"done"`
	Total uint64 `json:"total"`
}

// Changes is a page of changes, newest first.
type Changes struct {
	Changes []ChangeSummary `json:"changes"`
	Cursor
}

// BasedEdit is an edit with the version that it started from.
type BasedEdit struct {
	Edit
	Base uint64 `json:"base" doc:"The version that it started from, or 0 for a new definition. If another is live, the answer is 409."`
}

// ChangeRequest asks for a change.
type ChangeRequest struct {
	Comment   string      `json:"comment,omitempty" maxLength:"10000" doc:"Needed, except in a dry run."`
	Edits     []BasedEdit `json:"edits" minItems:"1" maxItems:"10000"`
	FromFiles bool        `json:"fromFiles,omitempty" doc:"The edits are those of a project's folder, as with eddy apply."`
}

// RollbackRequest asks for an earlier version.
type RollbackRequest struct {
	Version uint64 `json:"version" minimum:"1" doc:"The one to go back to."`
	Base    uint64 `json:"base" doc:"The latest version, which may be a deletion."`
	Comment string `json:"comment,omitempty" maxLength:"10000"`
}

// CopyRequest asks for a copy.
type CopyRequest struct {
	Name    string `json:"name" minLength:"1" maxLength:"1000"`
	Comment string `json:"comment,omitempty" maxLength:"10000"`
	Shadow  bool   `json:"shadow,omitempty" doc:"Make the copy of a strategy a shadow."`
}

// Approval names what is approved.
type Approval struct {
	Digest string `json:"digest" minLength:"1" doc:"That of the change, as it was read."`
}

// Rejection says why.
type Rejection struct {
	Comment string `json:"comment,omitempty" maxLength:"10000"`
}

// Patience says how long a call waits for a change that warms.
type Patience struct {
	Wait bool `query:"wait" doc:"Wait for a warming to end for up to a minute, and not only a second."`
}

// Submission is how a change is asked for.
type Submission struct {
	DryRun bool `query:"dryRun" doc:"Only check it, and say what it would do."`
	Patience
}

func (s Submission) request(x *exchange, comment string) registry.Request {
	return registry.Request{By: x.token, Comment: comment, DryRun: s.DryRun}
}

// ChangePath names a change.
type ChangePath struct {
	ID string `path:"id"`
}

type changesInput struct {
	State string `query:"state" enum:"open,waiting,warming,applied,rejected,cancelled,failed" doc:"open is waiting or warming."`
	Page
}

func (a *API) routeChanges() {
	const one = "/v1/changes/{id}"
	handle(a, route{id: "createChange", pattern: "POST /v1/changes", who: authors, summary: "Add, change or delete definitions", maxBody: maxDraftBytes}, a.createChange)
	handle(a, route{id: "rollbackDefinition", pattern: "POST " + oneDefinition + "/rollback", who: authors, summary: "Make an earlier version live again"}, a.rollback)
	handle(a, route{id: "copyDefinition", pattern: "POST " + oneDefinition + "/copy", who: authors, summary: "Copy a definition under a new name"}, a.copyDefinition)
	handle(a, route{
		id: "compareFolder", pattern: "POST /v1/compare", who: operators, maxBody: maxDraftBytes, summary: "Say how a project's folder stands to the live definitions",
	}, func(x *exchange, in *struct {
		Rows bool `query:"rows" doc:"Send the files of the tables that the server has changed."`
		Body threeway.Checkout
	},
	) (threeway.FolderComparison, error) {
		return a.registry.Compare(x.token, in.Body, in.Rows)
	})
	handle(a, route{id: "listChanges", pattern: "GET /v1/changes", who: readers, summary: "List the changes"}, a.changes)
	handle(a, route{id: "getChange", pattern: "GET " + one, who: readers, summary: "Get a change, and how far it has got"},
		func(x *exchange, in *ChangePath) (Change, error) { return x.onChange(in.ID, 0, a.registry.Change) })
	handle(a, route{id: "approveChange", pattern: "POST " + one + "/approve", who: authors, summary: "Approve someone else's change"},
		func(x *exchange, in *struct {
			ChangePath
			Patience
			Body Approval
		},
		) (Change, error) {
			return x.onChange(in.ID, in.patience(), func(id uint64) (*registry.Change, error) {
				return a.registry.Approve(x.context(), x.token, id, in.Body.Digest)
			})
		})
	handle(a, route{id: "rejectChange", pattern: "POST " + one + "/reject", who: authors, summary: "Reject someone else's change that waits for approval"},
		func(x *exchange, in *struct {
			ChangePath
			Body Rejection
		},
		) (Change, error) {
			return x.onChange(in.ID, 0, func(id uint64) (*registry.Change, error) { return a.registry.Reject(x.token, id, in.Body.Comment) })
		})
	handle(a, route{id: "cancelChange", pattern: "POST " + one + "/cancel", who: authors, summary: "Cancel your own change that waits, or any that warms"},
		func(x *exchange, in *ChangePath) (Change, error) {
			return x.onChange(in.ID, 0, func(id uint64) (*registry.Change, error) { return a.registry.Cancel(x.context(), x.token, id) })
		})
}

func (p Patience) patience() time.Duration {
	if p.Wait {
		return longWait
	}
	return briefWait
}

func (x *exchange) onChange(idText string, patience time.Duration, do func(id uint64) (*registry.Change, error)) (Change, error) {
	id, err := parseID("change", idText)
	if err != nil {
		return Change{}, err
	}
	c, err := do(id)
	return x.settled(c, err, patience)
}

// settled answers with a change once it has taken effect, or as it stands when patience runs out.
func (x *exchange) settled(c *registry.Change, err error, patience time.Duration) (Change, error) {
	if err == nil && c.State == registry.Warming && patience > 0 {
		ctx, cancel := context.WithTimeout(x.context(), patience)
		defer cancel()
		defer context.AfterFunc(x.api.draining, cancel)()
		c, err = x.api.registry.Await(ctx, c.ID)
	}
	if err != nil {
		return Change{}, err
	}
	return x.change(c), nil
}

func (a *API) createChange(x *exchange, in *struct {
	Submission
	Body ChangeRequest
},
) (Change, error) {
	definitions, err := definitionsOf(each(in.Body.Edits, func(e BasedEdit) Edit { return e.Edit }))
	if err != nil {
		return Change{}, err
	}
	proposals := make([]registry.Proposal, len(definitions))
	for i, d := range definitions {
		proposals[i] = registry.Proposal{Definition: d, Base: in.Body.Edits[i].Base}
	}
	request := in.request(x, in.Body.Comment)
	request.FromFiles = in.Body.FromFiles
	c, err := a.registry.Submit(x.context(), request, proposals)
	return x.settled(c, err, in.patience())
}

func (a *API) rollback(x *exchange, in *struct {
	DefinitionPath
	Submission
	Body RollbackRequest
},
) (Change, error) {
	c, err := a.registry.Rollback(x.context(), in.request(x, in.Body.Comment), in.Kind, in.Name, in.Body.Version, in.Body.Base)
	return x.settled(c, err, in.patience())
}

func (a *API) copyDefinition(x *exchange, in *struct {
	DefinitionPath
	Submission
	Body CopyRequest
},
) (Change, error) {
	c, err := a.registry.Copy(x.context(), in.request(x, in.Body.Comment), in.Kind, in.Name, in.Body.Name, in.Body.Shadow)
	return x.settled(c, err, in.patience())
}

func (a *API) changes(x *exchange, in *changesInput) (Changes, error) {
	before, err := parsePosition(in.After)
	if err != nil {
		return Changes{}, err
	}
	changes, err := a.registry.Changes(registry.State(in.State), before, in.Limit+1)
	changes, next := pageOf(changes, in.Limit, func(c *registry.Change) uint64 { return c.ID })
	return Changes{each(changes, x.view().changeSummary), next}, err
}

func (v view) changeHead(c *registry.Change) ChangeHead {
	head := ChangeHead{
		ID: idText(c.ID), State: string(c.State), Author: c.Author, Approver: c.Approver, Time: timeText(c.Time), Comment: c.Comment,
		EndedBy: c.EndedBy, Error: v.ownError(c.Error),
	}
	if c.State == registry.Warming {
		head.Progress = &ChangeProgress{}
		if w := v.api.registry.Warming(); w != nil && w.Change == c.ID {
			*head.Progress = ChangeProgress(w.Progress)
		}
	}
	return head
}

func (v view) changeSummary(c *registry.Change) ChangeSummary {
	return ChangeSummary{v.changeHead(c), each(c.Edits, editHead)}
}

func (x *exchange) change(c *registry.Change) Change {
	v := x.view()
	change := Change{
		ChangeHead: v.changeHead(c), Edits: each(c.Edits, v.edit), Effects: each(c.Effects, effectOf),
		Notes: append([]string{}, c.Notes...), Allowed: x.api.registry.Allowed(x.token, c),
	}
	if !v.masked { // What is withheld could be guessed against it.
		change.Digest = c.Digest
	}
	return change
}

func editHead(e registry.Edit) EditHead {
	action := "change"
	if e.Before == "" {
		action = "add"
	} else if e.After == "" {
		action = "delete"
	}
	return EditHead{e.Kind, e.Name, action}
}

func (v view) edit(e registry.Edit) ChangeEdit {
	return ChangeEdit{
		EditHead: editHead(e), Base: e.Base, Version: e.Version,
		Before: v.source(e.Kind, e.Before), After: v.source(e.Kind, e.After), Diff: v.diff(e.Kind, e.Name, e.Before, e.After, e.RowsDiff),
	}
}

func effectOf(e node.Effect) Effect {
	effect := Effect{
		Strategy: e.Strategy, Fate: string(e.Fate), Message: registry.Describe(e),
		KeptSteps: append([]int{}, e.KeptSteps...), WarmedSteps: append([]int{}, e.WarmedSteps...),
	}
	if e.PartialFrom != 0 {
		effect.PartialFrom = timeText(e.PartialFrom)
	}
	return effect
}
