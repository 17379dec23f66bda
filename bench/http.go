package main

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"
)

// eddyHTTP posts the input to eddy serve, in batches.
func (b *bench) eddyHTTP(t trial) (cost, error) {
	return b.stored(t, func(t trial, k task) (cost, error) {
		seen, err := effect{write: (*server).writeEvents}, error(nil)
		if t.effect != nil {
			if seen, err = t.effect(b); err != nil {
				return cost{}, err
			}
		}
		if seen.end != nil {
			defer seen.end()
		}
		cmd := t.profiled(b.serveCommand(k.Project, k.Data))
		cmd.Env = append(cmd.Env, seen.environment...)
		s, err := b.listen(cmd, rand.Text())
		if err != nil {
			return cost{}, err
		}
		took, err := s.feed(k, func(batch []byte, events int) error { return s.send("", batch, events) })
		if err == nil {
			err = writeFile(k.Output, func(to io.Writer) error { return seen.write(s, to) })
		}
		if t.profile != "" { // Only an orderly end writes it.
			err = errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait())
		}
		spent := s.kill()
		spent.wall = took
		return spent, err
	})
}

// bareFile appends each of the server's batches to a file and syncs it, one after another. Reading them is not timed.
func (b *bench) bareFile(t trial) (cost, error) {
	t.check = false
	return b.fileToFile(t, bare, func(input, output string) (spent cost, err error) {
		file, err := os.Create(output)
		if err != nil {
			return cost{}, err
		}
		defer file.Close()
		err = eachBatch(input, 1, func(batch []byte, _ int) error {
			began := time.Now()
			_, err := file.Write(batch)
			err = errors.Join(err, file.Sync())
			spent.wall += time.Since(began)
			return err
		})
		return spent, err
	})
}
