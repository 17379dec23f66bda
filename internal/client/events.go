package client

import (
	"context"
	"fmt"
	"net/http"

	"example.com/eddy/event"
	"example.com/eddy/internal/httpapi/stream"
)

// Streams describes the server's events.
func (c *Client) Streams(ctx context.Context) ([]stream.Stream, error) {
	var answer struct{ Events []stream.Stream }
	err := c.retry(ctx, min(c.Patience, firstPatience), func() error { return c.call(ctx, http.MethodGet, "/v1/streams", nil, nil, &answer) })
	return answer.Events, err
}

// Receipt is what became of an event. That of an accepted one is the zero value.
type Receipt struct {
	Status   event.Status
	EventID  string
	Messages []string
}

// Send posts count envelopes, and returns a receipt for each. It tries again, so each must have an id.
func (c *Client) Send(ctx context.Context, envelopes []byte, count int, history bool) ([]Receipt, error) {
	var answer struct {
		Accepted int
		Results  []struct {
			Index           int
			EventID, Status string
			Messages        []string
		}
	}
	path, header := fmt.Sprint("/v1/events?history=", history), http.Header{"Prefer": {"return=minimal"}}
	if err := c.retry(ctx, c.Patience, func() error { return c.call(ctx, http.MethodPost, path, header, envelopes, &answer) }); err != nil {
		return nil, err
	}
	receipts, accounted := make([]Receipt, count), answer.Accepted
	for _, result := range answer.Results {
		for status := event.Duplicate; status < event.Statuses; status++ {
			if status.String() == result.Status && uint(result.Index) < uint(count) {
				receipts[result.Index] = Receipt{status, result.EventID, result.Messages}
				accounted++
			}
		}
	}
	if accounted != count {
		return nil, fmt.Errorf("the server has accounted for %d events of a batch of %d", accounted, count)
	}
	return receipts, nil
}
