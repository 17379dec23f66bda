package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// A server that has all its events, and makes no progress for stallPatience, has lost some.
	stallPatience = time.Minute
	settleEvery   = 5 * time.Millisecond
	// checkedRows is the most payments of the run whose results are read back from a server.
	checkedRows = 40_000
)

// eachBatch gives the lines of a file to that many senders, a batch at a time. A batch is lent, and has the header of a CSV file.
func eachBatch(path string, senders int, send func(batch []byte, events int) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, header := bufio.NewReaderSize(file, 1<<20), ""
	if start, _ := lines.Peek(len(csvHeader)); string(start) == csvHeader {
		if header, err = lines.ReadString('\n'); err != nil {
			return err
		}
	}
	var turn sync.Mutex
	next := func(batch []byte) (_ []byte, events int, err error) {
		turn.Lock()
		defer turn.Unlock()
		for batch = append(batch, header...); events < batchEvents; events++ {
			line, err := lines.ReadSlice('\n')
			if err != nil {
				return batch, events, err
			}
			batch = append(batch, line...)
		}
		return batch, events, nil
	}
	var group errgroup.Group
	for range senders {
		group.Go(func() (err error) {
			var batch []byte
			for events := 0; err == nil; {
				if batch, events, err = next(batch[:0]); events > 0 {
					if err := send(batch, events); err != nil {
						return err
					}
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// stored times a trial on an engine that stores its events. Batches from several senders overtake one another,
// which changes the results, so those are checked in a small run of their own, with one sender.
func (b *bench) stored(t trial, run func(trial, task) (cost, error)) (_ cost, err error) {
	if t.job, err = t.asItArrives(t.in); err != nil {
		return cost{}, err
	}
	once := func(t trial, senders int) (cost, error) {
		return b.fileToFile(t, bare, func(input, output string) (cost, error) {
			project, err := b.project(t.job, t.in, "")
			if err != nil {
				return cost{}, err
			}
			data, err := os.MkdirTemp(b.work, "data-")
			if err != nil {
				return cost{}, err
			}
			defer os.RemoveAll(data)
			if !t.check {
				output = ""
			}
			return run(t, task{Project: project, Input: input, Output: output, Data: data, Rows: t.in.rows, Senders: senders, InOrder: t.ordered})
		})
	}
	if t.check {
		spent, err := once(trial{job: t.job, in: t.in.sized(min(t.in.rows, checkedRows)), check: true}, 1)
		if err != nil || b.checking {
			return spent, err
		}
	}
	if t.check = false; t.ordered {
		return once(t, 1)
	}
	return once(t, senders)
}

// feed sends the task's input, and returns the time until every strategy and agent has had all of it.
func (s *server) feed(t task, send func(batch []byte, events int) error) (time.Duration, error) {
	began := time.Now()
	err := eachBatch(t.Input, t.Senders, send)
	if err == nil && t.InOrder {
		err = s.post("/v1/advance", map[string]any{"to": firstDay.AddDate(0, 0, 2*standardDays)}, new(any))
	}
	if err == nil {
		err = s.settle(int64(t.Rows))
	}
	return time.Since(began), err
}

type stats struct {
	Events     map[string]struct{ Accepted int64 }
	Strategies map[string]struct{ In, Emitted, Failed, Lag int64 }
	Agents     map[string]struct{ In, Pending, Failed int64 }
}

// settle waits until that many payments have been through everything, and fails if anything has failed.
func (s *server) settle(payments int64) error {
	var least int64
	for tick, moved := time.Tick(settleEvery), time.Now(); ; <-tick {
		var now stats
		if err := s.call(http.MethodGet, "/v1/stats", nil, &now); err != nil {
			return err
		}
		var left, failed int64
		for _, c := range now.Strategies {
			left, failed = left+payments-c.In+c.Lag, failed+c.Failed
		}
		for _, c := range now.Agents {
			left, failed = left+payments-c.In+c.Pending, failed+c.Failed
		}
		if left != least {
			least, moved = left, time.Now()
		}
		switch {
		case failed > 0 || now.Events["Payment"].Accepted != payments || time.Since(moved) > stallPatience:
			return fmt.Errorf("%d payments were acknowledged, and the server has %+v", payments, now)
		case left == 0:
			return nil
		}
	}
}

// writeEvents writes the data of every event but the payments.
func (s *server) writeEvents(to io.Writer) error {
	var now stats
	if err := s.call(http.MethodGet, "/v1/stats", nil, &now); err != nil {
		return err
	}
	delete(now.Events, "Payment")
	for name := range now.Events {
		if err := s.writePages(to, "/v1/events?event="+url.QueryEscape(name)+"&"); err != nil {
			return err
		}
	}
	return nil
}

// writePages writes the events' data, or the rows, of every page of a list.
func (s *server) writePages(to io.Writer, path string) error {
	for after := ""; ; {
		var page struct {
			Events []struct{ Data json.RawMessage }
			Rows   []json.RawMessage
			Next   string
		}
		if err := s.call(http.MethodGet, path+"limit=10000"+after, nil, &page); err != nil {
			return err
		}
		for _, e := range page.Events {
			page.Rows = append(page.Rows, e.Data)
		}
		for _, row := range page.Rows {
			if _, err := fmt.Fprintf(to, "%s\n", row); err != nil {
				return err
			}
		}
		if after = "&after=" + url.QueryEscape(page.Next); page.Next == "" {
			return nil
		}
	}
}

// writeFile has write fill a new file, unless the path is "".
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	return errors.Join(write(w), w.Flush(), file.Close())
}
