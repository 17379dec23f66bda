package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// A stall is a way of keeping the server waiting. None reads its answer.
type stall struct {
	clients int
	// request is sent at once, with the headers that all have in place of %s. Then drip is, ten times a second.
	request, drip string
}

var stalls = []stall{
	{100, "POST /v1/events HTTP/1.1\r\n%sX-Unfinished: ", ""},
	{100, "POST /v1/events HTTP/1.1\r\n%sX-Unfinished: ", "x"},
	{300, "POST " + payments + " HTTP/1.1\r\n%sContent-Length: 60000000\r\n\r\n{", ""},
	{100, "POST " + payments + " HTTP/1.1\r\n%sTransfer-Encoding: chunked\r\n\r\n", "1\r\n \r\n"},
	{10, "POST /v1/changes HTTP/1.1\r\n%sContent-Length: 1000\r\n\r\n{", ""},
	{10, "GET /v1/tail?after=0 HTTP/1.1\r\n%s\r\n", ""},
}

// stalledClients checks that they hold up no other sender, and that the server is rid of them in time.
func (s *soak) stalledClients(ctx context.Context) error {
	before, err := s.goroutines()
	if err != nil {
		return err
	}
	stalling, leave := context.WithCancel(ctx)
	defer leave()
	clients := 0
	for _, kind := range stalls {
		for range kind.clients {
			if err := kind.begin(stalling, s.server); err != nil {
				return err
			}
			clients++
		}
	}
	began, slowest := time.Now(), time.Duration(0)
	var refusal error
	err = eventually(ctx, func() error {
		asked := time.Now()
		refusal = s.send(&s.transfers, transfers, batch(fmt.Sprint("stall", asked.UnixNano()), 0), counts{Accepted: batchEvents})
		if slowest = max(slowest, time.Since(asked)); refusal != nil {
			return nil
		}
		now, err := s.goroutines()
		if s.brief && now >= before+clients/2 && time.Since(began) > time.Second {
			leave()
		}
		// Fewer than the clients of any one kind.
		if err == nil && now >= before+8 {
			return fmt.Errorf("the server had %d goroutines, and still has %d", before, now)
		}
		return err
	})
	if err = errors.Join(refusal, err); err != nil {
		return err
	}
	s.report("%d were gone after %.0f s; another sender waited %d ms at most", clients, time.Since(began).Seconds(), slowest.Milliseconds())
	return s.reconcile()
}

// begin makes a connection, which lasts until ctx ends.
func (kind stall) begin(ctx context.Context, s *server) error {
	address := strings.TrimPrefix(s.url, "http://")
	connection, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	_, err = fmt.Fprintf(connection, kind.request, "Host: "+address+"\r\nAuthorization: Bearer "+s.token+"\r\n")
	if kind.drip != "" {
		go every(ctx, 100*time.Millisecond, func(int) error { //nolint:errcheck // The server cuts it off.
			_, err := io.WriteString(connection, kind.drip)
			return err
		})
	}
	return err
}

func (s *soak) goroutines() (int, error) {
	s.server.client.CloseIdleConnections()
	r, err := s.server.do("GET /metrics", nil)
	return int(numberAfter("go_goroutines", r.body)), err
}
