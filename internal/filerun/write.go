package filerun

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// A printed line follows a header: its place, and its length with a last bit that says where it goes.
const (
	headerBytes            = 24
	resultLine, reportLine = 0, 1
)

// printer gathers lines in a buffer that stays in the cache, and moves them to a chain a block at a time.
type printer struct {
	text  []byte
	start int // Of the header of the line being printed.
	pool  *blocks
	to    *work
}

// begin starts a line. Append it to text, and then call end.
func (p *printer) begin(at timeline.Place) {
	p.start = len(p.text)
	p.text = wire.AppendWord(wire.AppendWord(wire.AppendTime(p.text, at.Time), at.Seq), 0)
}

func (p *printer) end(where uint64) {
	binary.LittleEndian.PutUint64(p.text[p.start+headerBytes-8:], uint64(len(p.text)-p.start-headerBytes)<<1|where)
	if len(p.text) > blockBytes {
		p.move(p.start)
	}
}

func (p *printer) flush() { p.move(len(p.text)) }

func (p *printer) move(size int) {
	if size > 0 {
		out := &p.to.output
		out.room(p.pool, size)
		out.last = append(out.last, p.text[:size]...)
		p.text, p.to.printed = append(p.text[:0], p.text[size:]...), p.to.printed+size
	}
}

// cursor reads the lines of one shard.
type cursor struct {
	*chain
	block    []byte
	at, warm int
}

const cacheLine, warmBytes = 64, 1024

// place returns that of the next line, or [timeline.Never].
func (w *writer) place(c *cursor) timeline.Place {
	if c.at == len(c.block) {
		w.pool.put(c.block)
		if c.block, c.at, c.warm = c.take(), 0, 0; c.block == nil {
			return timeline.Never
		}
	}
	// There are too many cursors for the processor to follow, so each fetches ahead, with misses that overlap.
	if c.warm < c.at+warmBytes/2 {
		var warmth byte
		for end := min(c.at+warmBytes*3/2, len(c.block)); c.warm < end; c.warm += cacheLine {
			warmth += c.block[c.warm]
		}
		w.warmth = warmth
	}
	header := c.block[c.at:]
	return timeline.Place{Time: event.Time(binary.LittleEndian.Uint64(header)), Seq: binary.LittleEndian.Uint64(header[8:])}
}

// pageBytes is how much is written at once. A table is aligned a page at a time.
const pageBytes = 256 << 10

// pagesInFlight lets merging go on while the system takes a page, which can be the slower of the two.
const pagesInFlight = 4

// page is lines on their way out.
type page struct{ results, reports []byte }

// writer merges the shards' lines.
type writer struct {
	*Run
	page        page
	full, spare chan page
	failed      context.Context
	warmth      byte
}

func (r *Run) write(out io.Writer, ran <-chan *epoch) error {
	group, failed := errgroup.WithContext(context.Background())
	w := &writer{Run: r, page: page{results: r.layout.header()}, full: make(chan page, pagesInFlight), spare: make(chan page, pagesInFlight), failed: failed}
	for range pagesInFlight - 1 {
		w.spare <- page{}
	}
	group.Go(func() error {
		for p := range w.full {
			r.report(p.reports)
			if _, err := out.Write(r.layout.page(p.results)); err != nil {
				return fmt.Errorf("cannot write the results: %w", err)
			}
			w.spare <- page{p.results[:0], p.reports[:0]}
		}
		return nil
	})
	group.Go(func() error {
		defer close(w.full)
		for e := range ran {
			if err := w.merge(e); err != nil {
				return err
			}
		}
		return w.flush()
	})
	return group.Wait()
}

func (w *writer) merge(e *epoch) error {
	var cursors []cursor
	for i := range e.work {
		if e.work[i].printed > 0 {
			cursors = append(cursors, cursor{chain: &e.work[i].output})
		}
	}
	next := timeline.NewTournament(len(cursors), func(i int) timeline.Place { return w.place(&cursors[i]) })
	for i := next.First(); i >= 0; i = next.First() {
		c := &cursors[i]
		size := binary.LittleEndian.Uint64(c.block[c.at+headerBytes-8:])
		text := c.block[c.at+headerBytes:][:size>>1]
		if c.at += headerBytes + len(text); size&1 == reportLine {
			w.page.reports = append(w.page.reports, text...)
		} else {
			w.page.results = append(w.page.results, text...)
		}
		if next.Replace(w.place(c)); len(w.page.results)+len(w.page.reports) >= pageBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) flush() error {
	w.full <- w.page
	select {
	case w.page = <-w.spare:
		return nil
	case <-w.failed.Done():
		return w.failed.Err()
	}
}
