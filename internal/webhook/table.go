package webhook

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
)

// Table returns the table of a definition that has a path.
func (c *Client) Table(def *project.Table) *remote.Table {
	to := c.connections[def.Connection.Value]
	return remote.NewTable(def, func(ctx context.Context, key []event.Value) ([]byte, error) {
		path, addressable := rowPath(def, key)
		if !addressable {
			return nil, nil
		}
		header := http.Header{"Accept": {jsonType}}
		status, answer, err := c.exchange(ctx, to, request{http.MethodGet, path, header, nil, lookupTimeout, codec.MaxRecordBytes + 1})
		switch {
		case errors.Is(err, errLeavesBase):
			return nil, to.fail(errors.New(`a key of "." or ".." cannot be a segment of a path: put the key in the query`))
		case status == http.StatusNotFound:
			return nil, nil
		case err != nil:
			return nil, err
		case status/100 != 2:
			return nil, to.fail(refusal(status))
		case len(answer) == 0:
			return []byte{}, nil // It is a bad row, and no miss.
		}
		return bytes.TrimPrefix(answer, []byte("\uFEFF")), nil
	})
}

// rowPath puts a key's values in their places. Without a value, a segment would
// vanish and the path name something else, so no row can have such a key.
func rowPath(def *project.Table, key []event.Value) (path string, addressable bool) {
	path, query, _ := strings.Cut(def.Path.Value, "?")
	for i, name := range def.Key {
		place, value := "{"+name.Value+"}", key[i].String()
		if value == "" && strings.Contains(path+"/", "/"+place+"/") {
			return "", false
		}
		// What is escaped for a query is safe anywhere, and holds no brace.
		value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		path, query = strings.ReplaceAll(path, place, value), strings.ReplaceAll(query, place, value)
	}
	return path + "?" + query, true
}
