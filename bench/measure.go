package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// contender is a command that turns one file into another.
type contender struct {
	folder  string
	command []string
	output  string // In folder.
	prints  bool   // The output is its standard output.
}

// cost is what a process took.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
}

func costOf(ended *os.ProcessState, wall time.Duration) cost {
	return cost{wall, ended.UserTime() + ended.SystemTime(), peakBytes(ended)}
}

// cells returns three cells of a table.
func (c cost) cells() string {
	return fmt.Sprintf("%.3f s\t%.2f s\t%d MiB", c.wall.Seconds(), c.cpu.Seconds(), c.peakBytes>>20)
}

func ratio[N ~int64](a, b N) string { return fmt.Sprintf("%.2fx", float64(a)/float64(b)) }

func (c contender) removeOutput() error {
	if err := os.Remove(filepath.Join(c.folder, c.output)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c contender) run() (cost, error) {
	if err := c.removeOutput(); err != nil { // Freeing the last run's output is no part of this run.
		return cost{}, err
	}
	var messages strings.Builder
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir, cmd.Stderr = c.folder, &messages
	if c.prints {
		file, err := os.Create(filepath.Join(c.folder, c.output))
		if err != nil {
			return cost{}, err
		}
		defer file.Close()
		cmd.Stdout = file
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%.2000s", c.command[0], err, messages.String())
	}
	return costOf(cmd.ProcessState, time.Since(start)), nil
}

// race runs the contenders in turn, b.runs times, and returns the median cost of each.
func (b *bench) race(contenders ...contender) ([]cost, error) {
	samples := make([][]cost, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			sample, err := c.run()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	costs := make([]cost, len(contenders))
	for i, s := range samples {
		costs[i] = medianCost(s)
	}
	return costs, nil
}

func medianCost(samples []cost) cost {
	return cost{
		wall:      median(samples, func(c cost) time.Duration { return c.wall }),
		cpu:       median(samples, func(c cost) time.Duration { return c.cpu }),
		peakBytes: median(samples, func(c cost) int64 { return c.peakBytes }),
	}
}

func median[N ~int64](samples []cost, of func(cost) N) N {
	slices.SortFunc(samples, func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return (of(samples[(len(samples)-1)/2]) + of(samples[len(samples)/2])) / 2
}
