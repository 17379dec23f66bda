// Command embed runs a project inside a Go program. From the root of the checkout:
//
//	go run ./examples/embed
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"example.com/eddy"
)

type payment struct {
	ID, Card string
	Amount   json.Number // Not a float, which would round it.
}

func blockCard(_ context.Context, d *eddy.Delivery) error {
	var alert struct {
		Card  string
		Total json.Number
	}
	if err := d.Row.Decode(&alert); err != nil {
		return err
	}
	// A real one would call the card system here, with d.ID as its idempotency key.
	fmt.Printf("blocking %s, which has spent %s in an hour\n", alert.Card, alert.Total)
	return d.Publish("CardBlocked", map[string]any{"Card": alert.Card})
}

func run(ctx context.Context, data string) (err error) {
	engine, err := eddy.Open("examples/embed", eddy.Options{Data: data, Handlers: map[string]eddy.Handler{"BlockCard": blockCard}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()

	for _, p := range []payment{{"p1", "c1", "600.10"}, {"p1", "c1", "600.10"}, {"p2", "c1", "600.20"}} {
		receipt, err := engine.Send(ctx, "Payment", p)
		if err != nil {
			return err
		}
		fmt.Println(p.ID, "is", receipt.Status)
	}
	for blocked, err := range engine.Subscribe(ctx, 0, "CardBlocked") {
		if err == nil {
			fmt.Println(blocked.Name, blocked.Data)
		}
		return err
	}
	return nil
}

func main() {
	data, err := os.MkdirTemp("", "eddy-embed-") // A real program keeps its folder.
	if err == nil {
		err = errors.Join(run(context.Background(), data), os.RemoveAll(data))
	}
	if err != nil {
		log.Fatal(err)
	}
}
