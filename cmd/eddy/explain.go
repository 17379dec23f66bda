package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/httpapi"
)

type explainFlags struct {
	server   serverFlags
	strategy string
	limit    int
	json     bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain EVENT_ID",
		Short: "Say why an alert was raised, or why an event raised none",
		Long: `For an alert, show the version of the strategy that raised it, the row after each step, and the events in its windows.
For any event, show what each strategy that reads it did with it. The token is in EDDY_TOKEN.`,
		Example: `  eddy explain 1042
  eddy explain 1041 --strategy TrendingUp --limit 1000 --json`,
		Args: needs(1, 1),
		RunE: f.server.connected(f.run),
	}
	f.server.add(cmd)
	cmd.Flags().StringVar(&f.strategy, "strategy", "", "only the strategy of this `NAME`")
	cmd.Flags().IntVar(&f.limit, "limit", 20, "list the newest `N` events of each window, and as many suppressed repeats")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the server's answer")
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	options := url.Values{"strategy": {f.strategy}}
	if !f.json || cmd.Flag("limit").Changed {
		options.Set("limit", strconv.Itoa(f.limit))
	}
	answer, err := c.Explain(cmd.Context(), args[0], options)
	if err != nil {
		return err
	}
	var p page
	var e httpapi.EventExplanation
	if f.json {
		p.line(0, "%s", answer)
	} else if err = json.Unmarshal(answer, &e); err == nil {
		p.explained(&e, f.limit)
	}
	return cmp.Or(err, p.print(cmd, f.json))
}

func (p *page) explained(e *httpapi.EventExplanation, limit int) {
	p.subject = e.Event
	p.line(0, "Event %s: %s at %s, %s", e.Event.EventID, cmp.Or(e.Event.Event, e.Event.EventType, "of no known type"), e.Event.Time, e.Event.Status)
	if data := rowText(e.Event.Data, nil); data != "" {
		p.line(1, "%s", data)
	}
	for _, message := range e.Event.Messages {
		p.line(1, "%s", oneLine(message))
	}
	if a := e.Alert; a != nil {
		p.line(0, "\nEmitted by %s", versionOf(a))
		p.turns(a)
		for _, repeat := range a.Suppressed[:min(len(a.Suppressed), limit)] {
			p.line(1, "suppressed a repeat at %s%s", repeat.Time, labelled(", for event ", repeat.EventID))
		}
		if len(a.Suppressed) > limit {
			p.line(1, "… and later ones (see --limit)")
		}
		for _, d := range a.Deliveries {
			p.line(1, "agent %s: %s at %s%s", d.Agent, d.State, d.At, labelled(": ", oneLine(d.Error)))
		}
	}
	for i := range e.Strategies {
		s := &e.Strategies[i]
		p.line(0, "\n%s: %s", versionOf(s), s.Outcome)
		p.line(1, "%s%s", oneLine(s.Message), labelled(": event ", strings.Join(s.Emitted, ", ")))
		p.turns(s)
	}
	if e.Message != "" && e.Alert == nil {
		p.line(0, "\nNothing came of it: %s.", e.Message)
	}
}

func versionOf(e *httpapi.Explanation) string {
	if e.Shadow {
		return fmt.Sprintf("%s, version %d, a shadow", e.Strategy, e.Version)
	}
	return fmt.Sprintf("%s, version %d", e.Strategy, e.Version)
}

func (p *page) turns(e *httpapi.Explanation) {
	if e.Caveat != "" {
		p.line(1, "Note: %s.", e.Caveat)
	}
	for i := range e.Turns {
		p.turn("", &e.Turns[i], true)
	}
}
