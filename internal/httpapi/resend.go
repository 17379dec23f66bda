package httpapi

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

// resendEvents is how many events are sent again in one turn of the node, so that intake goes on.
const resendEvents = 256

type resendInput struct {
	EventID
	Answering
}

type resendAllInput struct {
	Filter
	DryRun bool `query:"dryRun" doc:"Count, and send nothing."`
}

// Resent counts the events that were sent again.
type Resent struct {
	DryRun     bool `json:"dryRun"`
	Matched    int  `json:"matched"`
	Unreadable int  `json:"unreadable" doc:"Those that still cannot be decoded. They are left as they are, and stay unresolved."`
	StatusCounts
}

func (a *API) routeResend() {
	unresolved := defineList(a, "api.unresolved", func(ctx context.Context, v view, in listing[selection]) (stretch[node.Portable], error) {
		return find(ctx, v, in, func(h hit) node.Portable { return node.Portable{Stored: h.Stored} })
	})
	handleRaw(a, route{
		id: "resendEvent", pattern: "POST /v1/events/{eventId}/resend", who: operators, summary: "Send a rejected or errored event again",
		status: http.StatusAccepted, answers: a.sendAnswers(),
		body: &huma.RequestBody{
			Description: "A corrected envelope, payload or row. Without one, the event's own bytes are read under today's definitions.",
			Content:     content{jsonType: schemaOf[Object](a), "text/csv": text()}.media(),
		},
	}, a.resend)
	handle(a, route{
		id: "resendEvents", pattern: "POST /v1/resend", who: operators, summary: "Send again every unresolved event that matches",
	}, func(x *exchange, in *resendAllInput) (Resent, error) { return a.resendAll(x, in, unresolved) })
}

func (a *API) resend(x *exchange, in *resendInput) error {
	id, err := parseID("event", in.EventID.EventID)
	if err != nil {
		return err
	}
	old, err := a.finder.one.At(x.context(), a.keeper(id), id)
	if err != nil {
		return err
	}
	s, err := decodeBody(x, func(corrected []byte) (node.Submission, error) { return a.decoder().Again(old.Stored, corrected) })
	if err != nil {
		return err
	}
	result, err := a.submit(x.context(), node.Request{Submissions: []node.Submission{s}, Wait: in.Wait, Actor: x.token.Name})
	if err == nil {
		x.answerSender(result, &in.Answering)
	}
	return err
}

func (a *API) resendAll(x *exchange, in *resendAllInput, unresolved list[selection, node.Portable]) (Resent, error) {
	if x.request.ContentLength != 0 { // Filters that were put there would be passed over, and all would be sent.
		return Resent{}, invalid("this call takes no body: give the filters in the query")
	}
	in.Unresolved = true
	s, err := a.selectionOf(x, &in.Filter)
	if err != nil {
		return Resent{}, err
	}
	a.resending.Lock()
	defer a.resending.Unlock()
	resent := Resent{DryRun: in.DryRun}
	var counts engine.Counts
	// The heads keep out what this call stores itself.
	if s.Heads, err = a.finder.heads.All(x.context(), none{}); err != nil {
		return Resent{}, err
	}
	for at := make(cursor, len(s.Heads)); ; {
		var hits []*node.Stored
		more, err := unresolved.merge(x.context(), listing[selection]{Query: s, Role: x.token.Role, Limit: resendEvents}, at,
			func(old node.Portable) { hits = append(hits, old.Stored) })
		if err == nil {
			err = a.resendPage(x, hits, &resent, &counts)
		}
		if err != nil {
			return Resent{}, fmt.Errorf("%w (%d events were sent again before that: call again for the rest)", err, counts.Received())
		}
		if !more {
			resent.StatusCounts = statusCountsOf(counts)
			return resent, nil
		}
	}
}

func (a *API) resendPage(x *exchange, hits []*node.Stored, resent *Resent, counts *engine.Counts) error {
	request := node.Request{Actor: x.token.Name}
	for _, old := range hits {
		s, err := a.decoder().Again(old, nil)
		if resent.Matched++; err != nil || len(s.Problems) > 0 {
			resent.Unreadable++
		} else {
			request.Submissions = append(request.Submissions, s)
		}
	}
	if resent.DryRun || request.Submissions == nil {
		return nil
	}
	result, err := a.submit(x.context(), request)
	if err != nil {
		return err
	}
	for _, receipt := range result.Receipts {
		counts[receipt.Status]++
	}
	return nil
}
