package client

import (
	"context"
	"encoding/json"
	"net/url"

	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/project"
)

// Scope is which alerts are compared. An empty time is no bound.
type Scope struct {
	Strategies []string `json:"strategies,omitempty"`
	From       string   `json:"from,omitempty"`
	To         string   `json:"to,omitempty"`
	History    bool     `json:"history,omitempty"`
}

// StartBacktest starts one of the live project with edits, which are as for [project.Edit].
func (c *Client) StartBacktest(ctx context.Context, edits []project.Definition, scope Scope) (compare.Backtest, error) {
	request := struct {
		Scope
		Edits []Edit `json:"edits,omitempty"`
	}{Scope: scope}
	for _, d := range edits {
		request.Edits = append(request.Edits, EditOf(d))
	}
	return postAs[compare.Backtest](ctx, c, "/v1/backtests", request)
}

// Backtest returns one as it stands.
func (c *Client) Backtest(ctx context.Context, id string) (compare.Backtest, error) {
	return getAs[compare.Backtest](ctx, c, "/v1/backtests/"+url.PathEscape(id))
}

// CancelBacktest ends one that is running.
func (c *Client) CancelBacktest(ctx context.Context, id string) error {
	return c.remove(ctx, "/v1/backtests/"+url.PathEscape(id))
}

// CompareShadow holds a shadow's alerts against another strategy's, or against those of the one it shadows if that is "".
func (c *Client) CompareShadow(ctx context.Context, name, against string, scope Scope) (compare.Comparison, error) {
	query := url.Values{"against": {against}, "from": {scope.From}, "to": {scope.To}}
	return getAs[compare.Comparison](ctx, c, "/v1/strategies/"+url.PathEscape(name)+"/comparison?"+query.Encode())
}

// TableRows returns the rows that a table has now, as in a [project.Definition].
func (c *Client) TableRows(ctx context.Context, name string) (string, error) {
	text := []byte{'\n'}
	for after := ""; ; {
		page, err := getAs[struct {
			Rows []json.RawMessage
			Next string
		}](ctx, c, "/v1/tables/"+url.PathEscape(name)+"/rows?limit=10000&after="+url.QueryEscape(after))
		for _, row := range page.Rows {
			text = append(append(text, row...), '\n')
		}
		if after = page.Next; after == "" || err != nil {
			return string(text), err
		}
	}
}
