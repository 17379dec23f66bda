package httpapi

import (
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
	}, a.resendAll)
}

func (a *API) resend(x *exchange, in *resendInput) error {
	id, err := parseID("event", in.EventID.EventID)
	if err != nil {
		return err
	}
	old, err := a.node.Event(id)
	if err != nil {
		return err
	}
	s, err := decodeBody(x, func(corrected []byte) (node.Submission, error) { return a.decoder().Again(old, corrected) })
	if err != nil {
		return err
	}
	result, err := a.submit(x.context(), node.Request{Submissions: []node.Submission{s}, Wait: in.Wait, Actor: x.token.Name})
	if err == nil {
		x.answerSender(result, &in.Answering)
	}
	return err
}

func (a *API) resendAll(x *exchange, in *resendAllInput) (Resent, error) {
	if x.request.ContentLength != 0 { // Filters that were put there would be passed over, and all would be sent.
		return Resent{}, invalid("this call takes no body: give the filters in the query")
	}
	in.Unresolved = true
	s, err := a.newSearch(x, &in.Filter)
	if err != nil {
		return Resent{}, err
	}
	a.resending.Lock()
	defer a.resending.Unlock()
	resent := Resent{DryRun: in.DryRun}
	var counts engine.Counts
	// The head keeps out what this call stores itself.
	for cursor, head := uint64(0), a.node.Head(); ; {
		hits, next, err := s.page(x.context(), cursor, head, resendEvents)
		if err == nil {
			err = a.resendPage(x, hits, &resent, &counts)
		}
		if err != nil {
			return Resent{}, fmt.Errorf("%w (%d events were sent again before that: call again for the rest)", err, counts.Received())
		}
		if cursor = next; next == 0 {
			resent.StatusCounts = statusCountsOf(counts)
			return resent, nil
		}
	}
}

func (a *API) resendPage(x *exchange, hits []hit, resent *Resent, counts *engine.Counts) error {
	request := node.Request{Actor: x.token.Name}
	for _, h := range hits {
		s, err := a.decoder().Again(h.Stored, nil)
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
