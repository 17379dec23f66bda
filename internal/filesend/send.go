// Package filesend sends files to a server.
//
// It reads and sorts them as a run does, and then sends one batch at a time, so
// that the server takes the rows in the order of a run. Every row has an id, its
// own or one made of its file's hash and its place, so any batch and any send can
// be repeated. A row that cannot be read goes too, in a form that is sure to be rejected.
package filesend

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"example.com/eddy/event"
	"example.com/eddy/internal/client"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/httpapi/stream"
	"example.com/eddy/internal/timesort"
)

// A batch ends at either of these.
const batchRows, batchBytes = 2000, 2 << 20

// maxCauseRunes is how much of the reason why a row could not be read goes with it.
const maxCauseRunes = 1000

// Sender is one send. Set its exported fields, and call Do once.
type Sender struct {
	Client *client.Client
	// Streams are the server's events.
	Streams []stream.Stream
	Source  string
	History bool
	TempDir string
	// Reports gets a line for each row that is rejected or in error.
	Reports io.Writer
	// Progress can be read while the send goes on.
	Progress filerun.Progress

	inputs []*input
	batch  jx.Writer
	rows   []row // In the batch.
}

// Do sends nothing unless every file can be read to its end.
func (s *Sender) Do(ctx context.Context, files []filerun.Input) (*filerun.Summary, error) {
	sorter := timesort.New(s.TempDir, timesort.RunBytes)
	defer sorter.Close()
	for _, file := range files {
		in, err := s.newInput(file)
		if err == nil {
			err = s.read(file, in, sorter)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	var failure error
	err := sorter.Merge(func(_ event.Time, body []byte) bool {
		if s.add(unpack(body)); len(s.rows) == batchRows || len(s.batch.Buf) >= batchBytes {
			failure = s.flush(ctx)
		}
		return failure == nil
	})
	if err = cmp.Or(err, failure); err == nil {
		err = s.flush(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nThe server has acknowledged %d of %s. Run the same command again: what it has already counts as duplicate",
			err, s.Progress.Done.Load(), filerun.Count(s.Progress.Sorted.Load(), "row"))
	}
	summary := new(filerun.Summary)
	for _, in := range s.inputs {
		summary.Files = append(summary.Files, in.FileSummary)
	}
	return summary, nil
}

func (s *Sender) newInput(file filerun.Input) (*input, error) {
	def := s.Streams[slices.IndexFunc(s.Streams, func(one stream.Stream) bool { return one.Name == file.Event })]
	zone, err := time.LoadLocation(def.Zone)
	if err != nil {
		return nil, err
	}
	schema := def.Schema()
	in := &input{
		Name: file.Name, Event: def.Name, number: len(s.inputs), time: engine.Epoch,
		definition: &event.Definition{Fields: schema, Sent: len(schema), IDSlot: schema.Index(def.ID), TimeSlot: schema.Index(def.Time), Zone: zone},
	}
	var opening jx.Writer
	opening.ObjStart()
	for _, member := range [][2]string{{"eventType", def.Type}, {"eventSubtype", def.Subtype}, {"source", s.Source}} {
		if member[1] != "" {
			opening.FieldStart(member[0])
			opening.Str(member[1])
			opening.Comma()
		}
	}
	in.opening, s.inputs = opening.Buf, append(s.inputs, in)
	return in, nil
}

// add appends a row's envelope to the batch.
func (s *Sender) add(r row) {
	in, w := s.inputs[r.input], &s.batch
	if w.Raw(in.opening); r.anonymous {
		w.Buf = strconv.AppendInt(append(append(append(w.Buf, `"externalId":"`...), in.hash...), ':'), int64(r.line), 10)
		if r.onLine > 1 {
			w.Buf = strconv.AppendInt(append(w.Buf, '.'), int64(r.onLine), 10)
		}
		w.RawStr(`",`)
	}
	if r.cause != "" {
		w.RawStr(`"context":{"` + event.Unreadable + `":`)
		w.Str(strings.ToValidUTF8(fmt.Sprintf("%s:%d: %.*s", filepath.Base(in.Name), r.line, maxCauseRunes, r.cause), "\uFFFD"))
		w.RawStr(`},`)
	}
	w.RawStr(`"data":`)
	start := len(w.Buf)
	w.RawStr(r.data)
	for i, c := range w.Buf[start:] { // Well-formed JSON has line breaks only between its tokens.
		if c == '\n' || c == '\r' {
			w.Buf[start+i] = ' '
		}
	}
	w.RawStr("}\n")
	r.data, r.cause = "", strings.Clone(r.cause) // The sorter only lends them.
	s.rows = append(s.rows, r)
}

func (s *Sender) flush(ctx context.Context) error {
	if len(s.rows) == 0 {
		return nil
	}
	receipts, err := s.Client.Send(ctx, s.batch.Buf, len(s.rows), s.History)
	if err != nil {
		return err
	}
	for i, r := range s.rows {
		in, receipt := s.inputs[r.input], receipts[i]
		in.Counts[receipt.Status]++
		switch {
		case r.cause != "" && receipt.Status != event.Rejected:
			return fmt.Errorf("%s:%d: the server took a row that cannot be read (%s): its project has changed during the send", in.Name, r.line, r.cause)
		case receipt.Status == event.Rejected || receipt.Status == event.Errored:
			fmt.Fprintf(s.Reports, "%s:%d: %s: %s (event %s)\n", in.Name, r.line, receipt.Status, cmp.Or(r.cause, strings.Join(receipt.Messages, "; ")), receipt.EventID)
		}
	}
	s.Progress.Done.Add(int64(len(s.rows)))
	// A request may still be reading its body after its answer has come.
	s.batch.Buf, s.rows = make([]byte, 0, cap(s.batch.Buf)), s.rows[:0]
	return nil
}
