package client

import (
	"context"
	"encoding/json"
	"net/url"
)

// Explain returns an event's explanation as the server wrote it.
func (c *Client) Explain(ctx context.Context, eventID string, options url.Values) (json.RawMessage, error) {
	return getAs[json.RawMessage](ctx, c, "/v1/events/"+url.PathEscape(eventID)+"/explanation?"+options.Encode())
}

// Try runs a trial, and returns its results as the server wrote them.
func (c *Client) Try(ctx context.Context, request any) (json.RawMessage, error) {
	return postAs[json.RawMessage](ctx, c, "/v1/trials", request)
}

// Strategy is what a live strategy reads and emits.
type Strategy struct {
	// NeedsAdvance says that it waits for the next batch, as Message tells.
	NeedsAdvance bool
	Message      string
	Name, Emits  string
	From         []string
	Shadow       bool
}

// Strategies returns the live strategies.
func (c *Client) Strategies(ctx context.Context) ([]Strategy, error) {
	answer, err := getAs[struct{ Strategies []Strategy }](ctx, c, "/v1/strategies")
	return answer.Strategies, err
}
