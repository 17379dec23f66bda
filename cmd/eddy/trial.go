package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/event"
	"example.com/eddy/internal/client"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/httpapi"
	"example.com/eddy/internal/project"
)

// maxTrialEvents leaves room for --advance among the steps that a server takes.
const maxTrialEvents = 999

type trialFlags struct {
	server         serverFlags
	draft, advance string
	request        httpapi.TrialRequest
	dialect        codec.Dialect
	json, test     bool
}

// payload is what it takes to read an event's files.
type payload struct {
	fields event.Schema
	zone   *time.Location
}

func trialCommand() *cobra.Command {
	var f trialFlags
	cmd := &cobra.Command{
		Use:   "trial STRATEGY [EVENT=]FILE...",
		Short: "Try a strategy on a few events, and see each step's rows",
		Long: `Send up to 999 events to a copy of a server's strategy, or to one in --draft, and show what each step does with them.
The copy starts empty, on a simulated clock, and sees the server's tables. Nothing is stored, and no agent runs.
Files are JSON Lines, JSON, CSV or .xlsx. Their rows are sent in the order written, so that stragglers can be tried.`,
		Example: `  eddy trial TrendingUp payments.csv --draft trend.yaml
  eddy trial Hourly Tick=ticks.jsonl --advance 2h --test >> tests.yaml`,
		Args: needs(2, filerun.MaxInputs),
		RunE: f.server.connected(f.run),
	}
	f.server.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.draft, "draft", "", "use the definitions in this file or folder (`PATH`) in place of the server's")
	flags.StringVar(&f.request.Start, "start", "", "start the clock at this `TIME` (default: the newest event's)")
	flags.StringVar(&f.advance, "advance", "", "let this `DURATION` pass after the last event")
	flags.BoolVar(&f.test, "test", false, "print a test that repeats the trial")
	flags.BoolVar(&f.json, "json", false, "print the server's answer")
	addDialectFlags(cmd, &f.dialect)
	cmd.MarkFlagsMutuallyExclusive("test", "json")
	return cmd
}

func (f *trialFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	folder := &project.Folder{Project: &project.Project{}}
	if f.draft != "" {
		var err error
		if folder, err = readFolder(f.draft, "", cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	edits := folder.Project.Definitions()
	for _, d := range edits {
		f.request.Edits = append(f.request.Edits, httpapi.Edit(client.EditOf(d)))
	}
	f.request.Strategy = args[0]
	places, err := f.read(cmd, c, folder.Project, args[1:])
	if err != nil {
		return err
	}
	if f.advance != "" {
		f.request.Steps, places = append(f.request.Steps, httpapi.TrialStep{Advance: f.advance}), append(places, "After "+f.advance)
	}
	answer, err := c.Try(cmd.Context(), f.request)
	if err != nil {
		return showMistakes(f.draft, placeMistakes(err, folder, nil, edits), cmd.ErrOrStderr())
	}
	var t httpapi.Trial
	var p page
	switch err = json.Unmarshal(answer, &t); {
	case f.json:
		p.line(0, "%s", answer)
	case f.test:
		p.line(0, "---\n%s", strings.TrimSuffix(t.Test, "\n"))
	default:
		p.trial(&t, places)
	}
	return cmp.Or(err, p.print(cmd, f.json || f.test))
}

// read makes steps of the files' rows, and returns where each was.
func (f *trialFlags) read(cmd *cobra.Command, c *client.Client, draft *project.Project, args []string) (places []string, err error) {
	streams, err := c.Streams(cmd.Context())
	if err != nil {
		return nil, err
	}
	events, payloads := servedEvents(streams), map[string]payload{}
	for _, s := range streams {
		zone, err := time.LoadLocation(s.Zone)
		if err != nil {
			return nil, err
		}
		payloads[s.Name] = payload{s.Schema(), zone}
	}
	for _, def := range draft.Events {
		name := def.Name.Value
		i := slices.IndexFunc(events, func(e takenEvent) bool { return e.name == name })
		if i < 0 {
			i, events = len(events), append(events, takenEvent{name: name})
		}
		if !def.Broken || payloads[name].zone == nil {
			events[i].dialect, payloads[name] = def.CSV, payload{def.Schema, def.Zone}
		}
	}
	live, err := c.Strategies(cmd.Context())
	if err != nil {
		return nil, err
	}
	if feeding := eventsFeeding(f.request.Strategy, withDraft(live, draft)); len(feeding) == 1 && payloads[feeding[0]].zone != nil {
		for i := range events {
			events[i].internal = events[i].name != feeding[0]
		}
	}
	inputs, _, err := inputsOf(args, events, f.dialect)
	f.request.Steps = []httpapi.TrialStep{}
	for i := 0; i < len(inputs) && err == nil; i++ {
		in := inputs[i]
		if err = readRecords(in, payloads[in.Event], func(line int, data []byte) error {
			places = append(places, fmt.Sprintf("%s:%d", in.Name, line))
			f.request.Steps = append(f.request.Steps, httpapi.TrialStep{Send: in.Event, Data: httpapi.Object{RawMessage: data}})
			if len(places) > maxTrialEvents {
				return fmt.Errorf("a trial takes %d events: for more, use eddy run or eddy backtest", maxTrialEvents)
			}
			return nil
		}); err != nil {
			err = fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	return places, err
}

// withDraft returns the live strategies, with those of a draft in their place.
func withDraft(live []client.Strategy, draft *project.Project) []client.Strategy {
	all := slices.DeleteFunc(live, func(s client.Strategy) bool { return draft.Strategy(s.Name) != nil })
	for _, def := range draft.Strategies {
		all = append(all, client.Strategy{Name: def.Name.Value, Emits: def.Emit.Event.Value, From: def.WrittenFrom(), Shadow: def.Shadow})
	}
	return all
}

// eventsFeeding names the events that a strategy reads, itself or through others, and that no strategy emits.
func eventsFeeding(name string, all []client.Strategy) (feeding []string) {
	var read []string
	if i := slices.IndexFunc(all, func(s client.Strategy) bool { return s.Name == name }); i >= 0 {
		read = slices.Clone(all[i].From)
	}
	for seen := map[string]bool{}; len(read) > 0; read = read[1:] {
		if seen[read[0]] {
			continue
		}
		seen[read[0]] = true
		emitted := false
		for _, s := range all {
			if s.Emits == read[0] && !s.Shadow {
				emitted, read = true, append(read, s.From...)
			}
		}
		if !emitted {
			feeding = append(feeding, read[0])
		}
	}
	return feeding
}

// readRecords gives each record as a JSON object. One that breaks a rule is given too, for the trial to reject.
func readRecords(in filerun.Input, p payload, take func(line int, data []byte) error) error {
	file, err := in.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	source, err := codec.Open(file, p.fields, p.zone, in.Dialect)
	if err != nil {
		return err
	}
	reader := source.NewReader()
	restater := source.NewRestater(reader)
	return source.Each(reader, func(record *codec.Record) error {
		data, cause := restater.Append(nil, record)
		if cause != nil && codec.HidesCause(data) {
			return fmt.Errorf("line %d: %w", record.Line, cause)
		}
		return take(record.Line, data)
	})
}

func (p *page) trial(t *httpapi.Trial, places []string) {
	emitted, waiting := 0, 0
	for i, step := range t.Steps {
		p.line(0, "%s%s%s", places[i], labelled(": event ", step.EventID), labelled(", ", step.Status))
		for _, message := range step.Messages {
			p.line(1, "%s", oneLine(message))
		}
		for j := range step.Turns {
			p.turn(step.Turns[j].Strategy+": ", &step.Turns[j], false)
		}
		answered := slices.ContainsFunc(step.Turns, func(t httpapi.Turn) bool { return t.EventID == step.EventID })
		if step.Status == event.Accepted.String() && step.Waiting > 0 && !answered {
			p.line(1, "%s now held for the watermark", filerun.Count(step.Waiting, "event"))
		}
		emitted, waiting = emitted+len(step.Emitted), step.Waiting
	}
	p.line(0, "\n%s emitted. The clock stands at %s.", filerun.Count(emitted, "event"), t.Now)
	if waiting > 0 {
		p.line(0, "Still waiting for the watermark: %s. --advance lets time pass.", filerun.Count(waiting, "event"))
	}
}
