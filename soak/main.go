// Soak runs the real program on loopback, under a memory cap, and exits with 1 unless it stays steady:
// through a long stretch of mixed work, stalled clients, input past each limit, overload and a kill.
// It needs Linux.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// A plan is the size of a soak.
type plan struct {
	eddy     string
	mixed    time.Duration
	rate     int
	overload time.Duration
	capMiB   int
	// brief leaves out what waits for the server's own timers: levelling off, and the cutting of stalled clients.
	brief bool
}

type soak struct {
	plan
	out      io.Writer
	server   *server
	receiver *receiver
	// payments and transfers are what the server has said of each.
	payments, transfers tally
}

func main() {
	var p plan
	flag.StringVar(&p.eddy, "eddy", "", "the `program` to soak (default: built from this checkout)")
	flag.DurationVar(&p.mixed, "mixed", 20*time.Minute, "how long the mixed work lasts")
	flag.IntVar(&p.rate, "rate", 5000, "its `events` a second")
	flag.DurationVar(&p.overload, "overload", 20*time.Second, "how long the overload lasts")
	flag.IntVar(&p.capMiB, "cap", 2048, "the server's memory, in `MiB`")
	flag.BoolVar(&p.brief, "brief", false, "do not judge levels, or wait for stalled clients to be cut off")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, p, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

// run keeps its folder, with the server's log and data, only if it fails.
func run(ctx context.Context, p plan, out io.Writer) error {
	if !p.brief && p.mixed < shortestToLevel {
		return fmt.Errorf("levels cannot be judged in under %s: lengthen -mixed, or give -brief", shortestToLevel)
	}
	folder, err := os.MkdirTemp("", "eddy-soak-")
	if err != nil {
		return err
	}
	if p.eddy == "" {
		p.eddy = filepath.Join(folder, "eddy")
		if text, err := exec.CommandContext(ctx, "go", "build", "-o", p.eddy, "example.com/eddy/cmd/eddy").CombinedOutput(); err != nil {
			return errors.Join(fmt.Errorf("go build: %w\n%s", err, text), os.RemoveAll(folder))
		}
	}
	s := &soak{plan: p, out: out, receiver: newReceiver()}
	defer s.receiver.close()
	if s.server, err = newServer(p, folder, s.receiver.URL); err == nil {
		err = s.phases(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w\nthe server's log and data are in %s", err, folder)
	}
	return os.RemoveAll(folder)
}

func (s *soak) phases(ctx context.Context) error {
	if err := s.server.start(); err != nil {
		return err
	}
	defer s.server.kill()
	for _, phase := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"Mixed work", s.mixedWork},
		{"Stalled clients", s.stalledClients},
		{"Input past the limits", s.inputLimits},
		{"Overload", s.overloadAndKill},
		{"State and disk past the limits", s.resourceLimits},
	} {
		fmt.Fprintln(s.out, phase.name)
		if err := cmp.Or(phase.run(ctx), ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", phase.name, errors.Join(err, s.server.death()))
		}
		s.report("peak memory since the start: %d MiB of %d", s.server.peakMiB(), s.capMiB)
	}
	fmt.Fprintln(s.out, "Steady.")
	return nil
}

func (s *soak) report(format string, args ...any) { fmt.Fprintf(s.out, "  "+format+"\n", args...) }

// every does something at once and then at each interval, until it fails or ctx ends. It never interrupts a turn.
func every(ctx context.Context, interval time.Duration, do func(turn int) error) error {
	tick := time.Tick(interval)
	for turn := 0; ctx.Err() == nil; turn++ {
		if err := do(turn); err != nil {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
	return nil
}

// eventually returns nil once check does, or its last error after a minute.
func eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	last := context.Canceled
	_ = every(ctx, 100*time.Millisecond, func(int) error {
		if last = check(); last == nil {
			cancel()
		}
		return nil
	})
	return last
}
