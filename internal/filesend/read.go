package filesend

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/pipeline"
	"example.com/eddy/internal/timesort"
	"example.com/eddy/internal/wire"
)

// hashBytes is how much of a file's hash goes into its rows' ids.
const hashBytes = 12

// input is a file, and how far it has been read.
type input struct {
	filerun.FileSummary
	number     int
	definition *event.Definition
	// opening starts the envelope of each of its rows.
	opening []byte
	// hash is of all its bytes, and so is known only when it has been read.
	hash string

	line, onLine int
	time         event.Time
}

// row is a record between the file and the server.
type row struct {
	input int
	// onLine counts the records that start on its line, from 1.
	line, onLine int
	// anonymous says that it has no id of its own.
	anonymous bool
	// cause is why it could not be read, or "".
	cause string
	data  string // JSON.
}

func (r *row) pack(b []byte) []byte {
	b = wire.AppendLen(wire.AppendLen(wire.AppendLen(b, r.input), r.line), r.onLine)
	return wire.AppendBytes(wire.AppendBytes(wire.AppendBool(b, r.anonymous), r.cause), r.data)
}

func unpack(body []byte) row {
	r := wire.NewReader(body)
	return row{int(r.Uint()), int(r.Uint()), int(r.Uint()), r.Bool(), r.Str(), r.Str()}
}

// read restates one file's records into the sorter.
func (s *Sender) read(from filerun.Input, in *input, sorter *timesort.Sorter) error {
	file, err := from.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	source, err := codec.Open(io.TeeReader(s.Progress.Counting(file), hash), in.definition.Payload(), in.definition.Zone, from.Dialect)
	if err != nil {
		return err
	}
	in.TitleLines = source.Skipped()
	err = pipeline.Run(func() pipeline.Job {
		reader := source.NewReader()
		return &readJob{in: in, progress: &s.Progress, source: source, reader: reader, restater: source.NewRestater(reader), sorter: sorter}
	})
	in.hash = hex.EncodeToString(hash.Sum(nil)[:hashBytes])
	return cmp.Or(source.Check(), err)
}

type readJob struct {
	in       *input
	progress *filerun.Progress
	source   *codec.Source
	reader   *codec.Reader
	restater *codec.Restater
	sorter   *timesort.Sorter

	chunk      codec.Chunk
	rows       []row
	times      []event.Time
	text, body []byte // Of the rows' data, and scratch.
	block      timesort.Block
}

func (j *readJob) Take() error { return j.source.Next(&j.chunk) }

func (j *readJob) Work() {
	j.rows, j.times, j.text = j.rows[:0], j.times[:0], j.text[:0]
	d := j.in.definition
	for record := range j.reader.Records(&j.chunk) {
		// An id of ours would hide the one that a correction brings to light.
		r, t, start := row{input: j.in.number, line: record.Line, anonymous: d.IDSlot == event.NoSlot}, engine.Epoch, len(j.text)
		var cause error
		if j.text, cause = j.restater.Append(j.text, record); cause != nil {
			r.cause = cause.Error()
		} else {
			r.anonymous, t = (&event.Event{Definition: d, Data: record.Row}).ExternalID() == "", d.TimeOf(record.Row, t)
		}
		r.data = event.Text(j.text[start:])
		j.rows, j.times = append(j.rows, r), append(j.times, t)
	}
}

// Commit gives the rows their places, since a line can span chunks.
func (j *readJob) Commit() error {
	in := j.in
	j.block.Reset()
	for i := range j.rows {
		r := &j.rows[i]
		if in.onLine++; r.line != in.line {
			in.line, in.onLine = r.line, 1
		}
		if r.onLine = in.onLine; r.cause == "" { // One that has no time goes with the row above it.
			in.time = j.times[i]
		}
		j.body = r.pack(j.body[:0])
		j.block.Add(in.time, j.body)
	}
	in.BlankRows += j.chunk.Blank
	j.progress.Rows.Add(int64(len(j.rows)))
	j.progress.Sorted.Add(int64(len(j.rows)))
	return j.sorter.Add(&j.block)
}
