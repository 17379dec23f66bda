package eddy_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/eddy"
)

// The project's strategy notices a card that spends over 1,000 in an hour, and its agent calls the handler.
func Example() {
	data, _ := os.MkdirTemp("", "eddy-")
	defer os.RemoveAll(data)
	engine, err := eddy.Open("examples/embed", eddy.Options{Data: data, Handlers: map[string]eddy.Handler{
		"BlockCard": func(_ context.Context, d *eddy.Delivery) error {
			fmt.Println("block", d.Row)
			return nil
		},
	}})
	if err != nil {
		log.Panic(err)
	}
	defer engine.Close()

	receipt, err := engine.Send(context.Background(), "Payment", map[string]any{"ID": "p1", "Card": "c1", "Amount": "1200.30"})
	fmt.Println(receipt.Status, err)
	// Output:
	// block {"Card":"c1","Total":1200.3}
	// accepted <nil>
}
