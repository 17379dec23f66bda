package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"example.com/eddy/internal/filerun"
	"golang.org/x/term"
)

const meterInterval = 200 * time.Millisecond

// meter keeps one line of progress at the foot of a terminal. Anywhere else it shows nothing.
type meter struct {
	mu      sync.Mutex
	shown   int  // The length of the line that is up.
	midLine bool // Other text has stopped short of a line's end.
	done    chan struct{}
	ticking sync.WaitGroup
}

func isTerminal(w io.Writer) bool {
	file, is := w.(*os.File)
	return is && term.IsTerminal(int(file.Fd()))
}

func startMeter(line func() string) *meter {
	m := &meter{done: make(chan struct{})}
	if isTerminal(os.Stderr) {
		m.ticking.Go(func() {
			for tick := time.Tick(meterInterval); ; {
				select {
				case <-tick:
					m.show(line())
				case <-m.done:
					m.show("")
					return
				}
			}
		})
	}
	return m
}

func (m *meter) show(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.erase(); !m.midLine {
		m.shown, _ = fmt.Fprint(os.Stderr, line)
	}
}

func (m *meter) erase() {
	if m.shown > 0 {
		fmt.Fprint(os.Stderr, "\r"+strings.Repeat(" ", m.shown)+"\r")
		m.shown = 0
	}
}

func (m *meter) stop() {
	close(m.done)
	m.ticking.Wait()
}

// share returns a writer to w whose text does not run into the line of progress.
func (m *meter) share(w io.Writer) io.Writer {
	if !isTerminal(w) {
		return w
	}
	return sharedTerminal{m, w}
}

type sharedTerminal struct {
	*meter
	w io.Writer
}

func (t sharedTerminal) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.erase(); len(b) > 0 {
		t.midLine = b[len(b)-1] != '\n'
	}
	return t.w.Write(b)
}

func progressLine(p *filerun.Progress, size int64, doing string) string {
	if done := p.Done.Load(); done > 0 {
		return fmt.Sprintf("%s: %d%% of %s", doing, 100*done/p.Sorted.Load(), filerun.Count(p.Sorted.Load(), "row"))
	}
	line := "Reading: " + filerun.Count(p.Rows.Load(), "row")
	if size > 0 {
		line += fmt.Sprintf(", %d%%", min(100*p.Bytes.Load()/size, 100))
	}
	return line
}
