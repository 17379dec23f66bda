package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"time"

	"example.com/eddy"
	"example.com/eddy/event"
)

// eddyEmbedded sends the input through the Go API, in batches.
func (b *bench) eddyEmbedded(t trial) (cost, error) {
	if t.effect != nil {
		return cost{}, fmt.Errorf("%s is measured only through HTTP", t.name)
	}
	return b.stored(t, func(t trial, k task) (cost, error) {
		k.Way = "go"
		cmd, err := k.command()
		if err != nil {
			return cost{}, err
		}
		return selfTimed(t.profiled(cmd))
	})
}

func (t task) timeEmbedded() (took time.Duration, err error) {
	engine, err := eddy.Open(t.Project, eddy.Options{Data: t.Data, Handlers: map[string]eddy.Handler{
		"Publish": func(_ context.Context, d *eddy.Delivery) error { return d.Publish("Alert", []byte(d.Row)) },
	}})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	// The counts and the results are read as a server's are.
	api := httptest.NewServer(engine)
	defer api.Close()
	s := &server{url: api.URL, token: eddy.NewSecret(), client: newClient()}
	if _, err := engine.AddAdminToken(s.token); err != nil {
		return 0, err
	}
	err = profiling(func() (err error) {
		took, err = s.feed(t, func(batch []byte, events int) error {
			messages := make([]eddy.Message, 0, events)
			for line := range bytes.Lines(batch) {
				messages = append(messages, eddy.Message{Event: "Payment", Data: line})
			}
			result, err := engine.SendBatch(context.Background(), eddy.Batch{Messages: messages})
			if err != nil {
				return err
			}
			for _, receipt := range result.Receipts {
				if receipt.Status != event.Accepted {
					return fmt.Errorf("a payment was not accepted: %+v", receipt)
				}
			}
			return nil
		})
		return err
	})
	if err != nil {
		return 0, err
	}
	return took, writeFile(t.Output, s.writeEvents)
}
