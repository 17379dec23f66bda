package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/httpapi/stream"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
)

// Answering says how a sender wants its answer.
type Answering struct {
	Wait   bool   `query:"wait" doc:"Add what the events cause at once, as emitted and incomplete."`
	Prefer string `header:"Prefer" doc:"return=minimal leaves accepted events out of results."`
}

// Sending is the options of a call that sends events.
type Sending struct {
	Answering
	History bool   `query:"history" doc:"Load the past: it builds state, emits nothing and triggers no agent."`
	Source  string `query:"source" doc:"The source of events that name none. By default, the token's."`
	Channel string `query:"channel" default:"http" doc:"The channel of events that name none."`
}

// Answer says what became of the events that were sent. [exchange.answerSender] writes it.
type Answer struct {
	StatusCounts
	Results    []Receipt `json:"results"`
	Emitted    []Event   `json:"emitted,omitempty" doc:"With wait: all that the events caused at once. For a duplicate, what its original did."`
	Incomplete []string  `json:"incomplete,omitempty" doc:"With wait: the listening strategies that hold one, failed on one, or are stopped or behind, and the inline agents that have not finished."`
	Notes      []Note    `json:"notes,omitempty" doc:"With wait, if there are any: where an event was late, had no key, was suppressed or failed."`
}

// Receipt says what became of one event.
type Receipt struct {
	Index   int    `json:"index" doc:"Its place in the body, from 0."`
	EventID string `json:"eventId"`
	Verdict
}

// Streams lists the events.
type Streams struct {
	Events []stream.Stream `json:"events"`
}

// StreamName is the event in a path.
type StreamName struct {
	Event string `path:"event"`
}

type payloadsInput struct {
	StreamName
	Sending
	Dialect
}

// sendAnswers describes the answers of a call that sends events. A 422 may also be a parameter's problem.
func (a *API) sendAnswers() map[int]content {
	answer := content{jsonType: schemaOf[Answer](a)}
	return map[int]content{
		http.StatusAccepted: answer, http.StatusMultiStatus: answer,
		http.StatusUnprocessableEntity: {jsonType: answer[jsonType], problemType: schemaOf[huma.ErrorModel](a)},
	}
}

func (a *API) routeSend() {
	object := schemaOf[Object](a)
	handleRaw(a, route{
		id: "sendEvents", pattern: "POST /v1/events", who: senders, summary: "Send envelopes or CloudEvents",
		status: http.StatusAccepted, answers: a.sendAnswers(),
		body: records("Envelopes or CloudEvents. With ce- headers, the data of one CloudEvent.", schemaOf[Envelope](a), content{
			codec.CloudEventType: object, codec.CloudEventBatchType: {Type: huma.TypeArray, Items: object},
		}),
	}, func(x *exchange, in *Sending) error {
		return a.send(x, in, func(body []byte, from intake.Sender) ([]node.Submission, error) {
			if !isBinaryCloudEvent(x.request.Header) {
				return a.decoder().Envelopes(body, from)
			}
			attributes, err := cloudEventAttributes(x.request.Header)
			if err != nil {
				return nil, err
			}
			return a.decoder().Wrapped(attributes, body, from)
		})
	})
	handleRaw(a, route{
		id: "sendPayloads", pattern: "POST /v1/streams/{event}", who: senders, summary: "Send bare payloads of one event",
		status: http.StatusAccepted, answers: a.sendAnswers(), body: records("Payloads.", object, content{"text/csv": text()}),
	}, func(x *exchange, in *payloadsInput) error {
		return a.send(x, &in.Sending, func(body []byte, from intake.Sender) ([]node.Submission, error) {
			return a.decoder().Payloads(in.Event, body, in.dialect(), from)
		})
	})
	handle(a, route{id: "listStreams", pattern: "GET /v1/streams", who: anyRole, summary: "Describe every event's payload"},
		func(*exchange, *none) (Streams, error) { return Streams{each(a.node.Definitions(), a.stream)}, nil })
	handle(a, route{id: "getStream", pattern: "GET /v1/streams/{event}", who: anyRole, summary: "Describe an event's payload"},
		func(_ *exchange, in *StreamName) (stream.Stream, error) {
			if d := a.node.Definition(in.Event); d != nil {
				return a.stream(d), nil
			}
			return stream.Stream{}, a.noEvent(in.Event)
		})
}

func (a *API) stream(d *event.Definition) stream.Stream {
	var dialect codec.Dialect
	if document := a.node.Project().Event(d.Name); document != nil {
		dialect = document.CSV
	}
	return stream.Of(d, dialect, a.node.Internal(d))
}

func (a *API) send(x *exchange, in *Sending, decode func(body []byte, from intake.Sender) ([]node.Submission, error)) error {
	from := intake.Sender{Source: cmp.Or(in.Source, x.token.Source), Bound: x.token.Source != "", Channel: in.Channel}
	if from.Bound && from.Source != x.token.Source {
		return huma.Error403Forbidden(fmt.Sprintf("the token %s may send only as the source %q: leave source out", x.token.Name, x.token.Source))
	}
	if err := a.node.Ready(); err != nil {
		return err
	}
	for {
		submissions, err := decodeBody(x, func(body []byte) ([]node.Submission, error) { return decode(body, from) })
		if err != nil {
			return err
		}
		result, err := a.submit(x.context(), node.Request{Submissions: submissions, History: in.History, Wait: in.Wait})
		if err == nil {
			x.answerSender(result, &in.Answering)
		}
		if !errors.Is(err, node.ErrChanged) {
			return err
		}
	}
}

// receiptBytes is about the length of an accepted event's receipt.
const receiptBytes = 64

func (x *exchange) answerSender(result *node.Result, in *Answering) {
	var counts [event.Statuses]int
	for i := range result.Receipts {
		counts[result.Receipts[i].Status]++
	}
	status, listed := http.StatusAccepted, len(result.Receipts)
	if rejected := counts[event.Rejected]; rejected > 0 && rejected == listed {
		status = http.StatusUnprocessableEntity
	} else if rejected > 0 {
		status = http.StatusMultiStatus
	}
	minimal := strings.Contains(strings.ToLower(in.Prefer), "return=minimal")
	if minimal {
		x.Header().Set("Preference-Applied", "return=minimal")
		listed -= counts[event.Accepted]
	}
	b := append(make([]byte, 0, (2+listed)*receiptBytes), '{')
	for status, count := range counts {
		b = append(strconv.AppendInt(append(append(append(b, '"'), event.Status(status).String()...), `":`...), int64(count), 10), ',')
	}
	b = appendReceipts(append(b, `"results":`...), result.Receipts, minimal)
	if in.Wait {
		b = append(b, `,"emitted":[`...)
		for i, s := range result.Emitted {
			if i > 0 {
				b = append(b, ',')
			}
			b = x.view().appendEvent(b, s, 0)
		}
		b = appendStrings(append(b, `],"incomplete":`...), result.Incomplete)
		if len(result.Notes) > 0 {
			notes, _ := json.Marshal(each(result.Notes, x.view().note)) // They are only strings.
			b = append(append(b, `,"notes":`...), notes...)
		}
	}
	x.answer(status, jsonType, append(b, '}', '\n'))
}

// appendReceipts masks nothing: messages leave sensitive fields out, and the rest is what the sender wrote.
func appendReceipts(b []byte, receipts []node.Receipt, minimal bool) []byte {
	b = append(b, '[')
	lead := `{"index":`
	for i := range receipts {
		if r := &receipts[i]; !minimal || r.Status != event.Accepted {
			b, lead = strconv.AppendInt(append(b, lead...), int64(i), 10), `,{"index":`
			b = append(appendVerdict(appendID(b, "eventId", r.ID), r.Status, r.Messages, r.Original), '}')
		}
	}
	return append(b, ']')
}
