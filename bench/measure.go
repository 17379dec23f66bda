package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// runAllowance is what a contender may take for each of -runs, its start-up included. One that has had it all is not run again.
const runAllowance = 2 * time.Second

// trial is one job on one input.
type trial struct {
	job
	in input
	// check asks for the output to be held against the exact query, which is no part of the time.
	check bool
	// profile, unless it is "", is where Eddy writes its processor profile.
	profile string
	// cluster, unless it is zero, is how many instances go from topic to topic.
	cluster setup
}

// contender does a trial once.
type contender func(*bench, trial) (cost, error)

// cost is what a run took.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
}

func costOf(ended *os.ProcessState, wall time.Duration) cost {
	return cost{wall, ended.UserTime() + ended.SystemTime(), peakBytes(ended)}
}

// profiled has the command write the trial's profile.
func (t trial) profiled(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Environ(), profileVariable+"="+t.profile)
	return cmd
}

// timed runs the command, and times the whole process.
func timed(cmd *exec.Cmd) (cost, error) {
	var messages strings.Builder
	cmd.Stderr = &messages
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%.4000s", cmd.Args[0], err, messages.String())
	}
	return costOf(cmd.ProcessState, time.Since(start)), nil
}

// selfTimed runs a command that leaves out its own start-up, and prints the nanoseconds of the rest.
func selfTimed(cmd *exec.Cmd) (cost, error) {
	var printed strings.Builder
	cmd.Stdout = &printed
	spent, err := timed(cmd)
	if err != nil {
		return cost{}, err
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(printed.String()), 10, 64)
	spent.wall = time.Duration(nanoseconds)
	return spent, err
}

// entry is a contender's place in a race.
type entry struct {
	name string
	run  contender
	trial
	cost // The median, once the race is run.
}

// perEvent is the entry's time for an event, in seconds.
func (e *entry) perEvent() float64 { return e.wall.Seconds() / float64(e.in.rows) }

// race runs the entries in turn, so that a noisy machine slows them alike. It checks the first output of each.
func (b *bench) race(entries []*entry) error {
	samples, spent := make([][]cost, len(entries)), make([]time.Duration, len(entries))
	for run := range b.runs {
		for i, e := range entries {
			if spent[i] >= time.Duration(b.runs)*runAllowance {
				continue
			}
			t := e.trial
			t.check = t.check && run == 0
			sample, err := e.run(b, t)
			if err != nil {
				return fmt.Errorf("%s, on %d payments: %w", e.name, e.in.rows, err)
			}
			samples[i], spent[i] = append(samples[i], sample), spent[i]+max(sample.wall, sample.cpu/time.Duration(runtime.NumCPU()))
		}
	}
	for i, s := range samples {
		entries[i].cost = cost{
			wall:      median(s, func(c cost) time.Duration { return c.wall }),
			cpu:       median(s, func(c cost) time.Duration { return c.cpu }),
			peakBytes: median(s, func(c cost) int64 { return c.peakBytes }),
		}
	}
	return nil
}

func median[N ~int64](samples []cost, of func(cost) N) N {
	slices.SortFunc(samples, func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return (of(samples[(len(samples)-1)/2]) + of(samples[len(samples)/2])) / 2
}
