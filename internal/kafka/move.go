package kafka

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/eddy/internal/node"
	cell "example.com/eddy/internal/partition"
)

// MoveCursor is for [node.Move]. The leader reads all topics, and every partition writes its own events.
func MoveCursor(machine *node.Node, name string, stored []byte, to cell.Place) ([]byte, error) {
	document, written := strings.CutPrefix(name, sinkPrefix)
	if !written && to.Leads() {
		return stored, nil
	} else if !written {
		return nil, nil
	}
	r, err := readCursor(stored)
	at := progress{r.Uint(), r.Uint()}
	if err = cmp.Or(err, r.Err()); err != nil {
		return nil, fmt.Errorf("the topic %s: %w", document, err)
	}
	if !to.Leads() {
		return progress{position: to.ID(at.position)}.cursor(), nil
	}
	// Only the mark in Kafka could tell whether later events were written, and the other partitions would not know it.
	unwritten := false
	_, err = machine.Follow(at.position, func(name string) bool {
		def := machine.Project().Event(name)
		return def != nil && def.Publish.Value == document
	}, func(e *node.Stored) bool { unwritten = !e.History; return !unwritten })
	if unwritten {
		err = fmt.Errorf("the topic %s may lack events that are to be written to it: start the server, let it catch up, then stop it again", document)
	}
	return stored, err
}
