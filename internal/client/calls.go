package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"example.com/eddy/event"
	"example.com/eddy/internal/httpapi/stream"
)

// Streams describes the server's events.
func (c *Client) Streams(ctx context.Context) ([]stream.Stream, error) {
	var answer struct{ Events []stream.Stream }
	err := c.retry(ctx, min(c.Patience, firstPatience), func() error { return c.call(ctx, http.MethodGet, "/v1/streams", nil, nil, &answer) })
	return answer.Events, err
}

// Node is how one node of a cluster is doing.
type Node struct {
	URL, State, Problem string
	Commit, LagCommits  uint64
}

// Nodes lists those of the server's cluster. One that runs alone has none.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	var answer struct{ Nodes []Node }
	err := c.call(ctx, http.MethodGet, "/v1/cluster", nil, nil, &answer)
	return answer.Nodes, err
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

// Token is who a secret stands for.
type Token struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Source  string `json:"source,omitempty"`
	Created string `json:"created,omitempty"`
	Revoked bool   `json:"revoked,omitempty"`
}

// Tokens returns all tokens, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	var answer struct{ Tokens []Token }
	err := c.call(ctx, http.MethodGet, "/v1/tokens", nil, nil, &answer)
	return answer.Tokens, err
}

// CreateToken returns the secret of a new token, which the server cannot show again.
func (c *Client) CreateToken(ctx context.Context, t Token) (secret string, err error) {
	body, err := json.Marshal(t)
	if err != nil {
		return "", err
	}
	var answer struct{ Secret string }
	err = c.call(ctx, http.MethodPost, "/v1/tokens", nil, body, &answer)
	return answer.Secret, err
}

// RevokeToken ends a token at once.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(name), nil, nil, nil)
}
