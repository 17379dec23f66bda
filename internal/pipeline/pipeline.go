// Package pipeline spreads work over the cores and keeps its order, so that the
// result is the same for any number of them.
package pipeline

import (
	"errors"
	"io"
	"runtime"
	"sync"
)

// Job is one worker's buffers, used again for each piece of work.
type Job interface {
	// Take gets the next piece, or returns io.EOF. One job takes at a time.
	Take() error
	// Work runs at the same time as other jobs' methods.
	Work()
	// Commit runs for one job at a time, in the order of taking.
	Commit() error
}

// Run works until Take has no more or anything fails. What was taken before a
// failing Take is still committed.
func Run(newJob func() Job) error {
	p := &pipeline{lastTurn: make(chan error, 1)}
	p.lastTurn <- nil
	var workers sync.WaitGroup
	// One more than the cores, which works while another waits for its turn.
	for range runtime.GOMAXPROCS(0) + 1 {
		workers.Go(func() { p.work(newJob()) })
	}
	workers.Wait()
	if err := <-p.lastTurn; err != nil || errors.Is(p.takeErr, io.EOF) {
		return err
	}
	return p.takeErr
}

type pipeline struct {
	taking  sync.Mutex
	takeErr error
	// lastTurn gets the first error of a commit, or nil, when all that has been taken is committed.
	lastTurn chan error
}

func (p *pipeline) work(job Job) {
	for {
		turn, done := p.take(job)
		if turn == nil {
			return
		}
		job.Work()
		err := <-turn
		if err == nil {
			err = job.Commit()
		}
		if done <- err; err != nil {
			return
		}
	}
}

func (p *pipeline) take(job Job) (turn, done chan error) {
	p.taking.Lock()
	defer p.taking.Unlock()
	if p.takeErr == nil {
		p.takeErr = job.Take()
	}
	if p.takeErr != nil {
		return nil, nil
	}
	turn, p.lastTurn = p.lastTurn, make(chan error, 1)
	return turn, p.lastTurn
}
