package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// maxSilence is several of the server's heartbeats.
	maxSilence   = time.Minute
	maxLineBytes = 64 << 20
)

// Tail writes the events that match a search to out, a line each, until ctx ends or the
// server has been away too long. It calls started once it is sure to miss no new event.
// After a break it goes on from its cursor, so it neither loses nor repeats one.
func (c *Client) Tail(ctx context.Context, search url.Values, out io.Writer, started func()) error {
	t := tail{Client: c, path: "/v1/tail?" + search.Encode(), out: out, started: started}
	for patience := min(c.Patience, firstPatience); ; patience = c.Patience {
		if err := c.retry(ctx, patience, func() error { return t.follow(ctx) }); err != nil {
			return err
		}
		select { // So that a proxy which cuts every stream short is not asked without a pause.
		case <-time.After(firstWait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type tail struct {
	*Client
	path, cursor string
	out          io.Writer
	started      func()
}

// follow reads one stream of server-sent events. The end of one that has worked is no error.
func (t *tail) follow(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	header := http.Header{"Accept": {"text/event-stream"}}
	if t.cursor != "" {
		header.Set("Last-Event-ID", t.cursor)
	}
	body, err := t.open(ctx, http.MethodGet, t.path, header, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	silence := time.AfterFunc(maxSilence, hangUp)
	defer silence.Stop()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLineBytes)
	worked := false
	for id, data := "", ""; lines.Scan(); silence.Reset(maxSilence) {
		switch name, value, _ := strings.Cut(lines.Text(), ": "); {
		case name == "id":
			id = value
		case name == "data":
			data = value + "\n"
		case len(lines.Bytes()) == 0 && id != "": // Only now is the message whole.
			if _, err := io.WriteString(t.out, data); err != nil {
				return err
			}
			if t.cursor == "" {
				t.started()
			}
			t.cursor, id, data, worked = id, "", "", true
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return lines.Err()
	} else if !worked {
		return &failure{text: "the server's stream ended before its first message", passing: true}
	}
	return nil
}
