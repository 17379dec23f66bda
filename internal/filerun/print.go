package filerun

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/pipeline"
)

// pageEvents is how many events are encoded together. A table is aligned a page at a time.
const pageEvents = 1024

// pageItems ends a page early, where its events hold long lists.
const pageItems = 1 << 18

// page is emitted events on their way out.
type page struct {
	rows   []pageRow
	values []event.Value // Each row's data, one after another.
	items  int
}

type pageRow struct {
	index int // Of its definition.
	time  event.Time
}

// printer takes events from the engine's goroutine, and encodes them on others.
type printer struct {
	ctx     context.Context
	out     io.Writer
	layout  layout
	events  []*event.Definition
	current *page
	pages   chan *page
	spare   chan *page
}

func newPrinter(ctx context.Context, e *engine.Engine, options Options, out io.Writer) *printer {
	inFlight := 2*runtime.GOMAXPROCS(0) + 4
	p := &printer{
		ctx: ctx, out: out, layout: newLayout(e, options), events: e.Events(),
		current: new(page), pages: make(chan *page, inFlight), spare: make(chan *page, inFlight),
	}
	for range inFlight - 1 {
		p.spare <- new(page)
	}
	return p
}

func (p *printer) add(e *event.Event) {
	c := p.current
	c.rows, c.values = append(c.rows, pageRow{e.Definition.Index, e.Time}), append(c.values, e.Data...)
	for _, v := range e.Data {
		c.items += len(v.Items())
	}
	if len(c.rows) < pageEvents && c.items < pageItems {
		return
	}
	select {
	case p.current = <-p.spare:
		p.pages <- c
	case <-p.ctx.Done(): // The run has failed, and is winding down.
	}
	*p.current = page{rows: p.current.rows[:0], values: p.current.values[:0]}
}

func (p *printer) close() {
	if len(p.current.rows) > 0 {
		p.pages <- p.current
	}
	close(p.pages)
}

// print writes pages until the printer is closed.
func (p *printer) print() error {
	if err := p.write(p.layout.header()); err != nil {
		return err
	}
	return pipeline.Run(func() pipeline.Job { return &encodeJob{printer: p, encode: p.layout.encoder()} })
}

func (p *printer) write(b []byte) error {
	if _, err := p.out.Write(b); err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	return nil
}

type encodeJob struct {
	*printer
	encode pageEncoder
	page   *page
	text   []byte
}

func (j *encodeJob) Take() error {
	select {
	case j.page = <-j.pages:
	case <-j.ctx.Done():
		j.page = nil
	}
	if j.page == nil {
		return io.EOF
	}
	return nil
}

func (j *encodeJob) Work() {
	j.text = j.encode(j.text[:0], func(yield func(emitted) bool) {
		values := j.page.values
		for _, row := range j.page.rows {
			d := j.events[row.index]
			if !yield(emitted{d, row.time, values[:len(d.Fields)]}) {
				return
			}
			values = values[len(d.Fields):]
		}
	})
	j.spare <- j.page
}

func (j *encodeJob) Commit() error { return j.write(j.text) }
