// Package timesort puts records in time order, keeping the order of those with
// equal times, in memory that does not grow with their number.
//
// Records gather into runs. A full run is sorted, unless it came in order, and
// written to a temporary file. The merge opens a run only when its first record
// is due, so input that is in order is read back one run at a time. A record is
// its time in 8 bytes, its length in 4, and its body.
//
// Guessing that a file is sorted would save the round trip, but a row out of
// order at its end would undo results that have been printed.
package timesort

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

const (
	// RunBytes is the size of a run. Input that fits in one touches no disk.
	RunBytes = 4 << 20
	// spillers is how many runs are sorted and written at once.
	spillers   = 2
	writeBytes = 64 << 10
)

// Block is records in the order in which they came.
type Block struct {
	data        []byte
	first, last event.Time // The least and the greatest.
	unsorted    bool
}

// Add appends a record.
func (b *Block) Add(t event.Time, body []byte) { b.End(append(b.Begin(t), body...)) }

// Begin starts a record, and returns the bytes to append its body to. Give the result to [Block.End].
func (b *Block) Begin(t event.Time) []byte {
	b.cover(t, t)
	return append(wire.AppendTime(b.data, t), 0, 0, 0, 0)
}

// End finishes the record.
func (b *Block) End(data []byte) {
	binary.LittleEndian.PutUint32(data[len(b.data)+8:], uint32(len(data)-len(b.data)-headerBytes))
	b.data = data
}

const headerBytes = 12

// firstRecord returns the time and the size of the record that starts data. The size is 0 if it is not all there.
func firstRecord(data []byte) (t event.Time, size int) {
	if len(data) < headerBytes {
		return 0, 0
	}
	if size = headerBytes + int(binary.LittleEndian.Uint32(data[8:headerBytes])); size > len(data) {
		return 0, 0
	}
	return event.Time(binary.LittleEndian.Uint64(data)), size
}

func (b *Block) cover(first, last event.Time) {
	if len(b.data) == 0 {
		b.first, b.last = first, last
		return
	}
	b.unsorted = b.unsorted || first < b.last
	b.first, b.last = min(b.first, first), max(b.last, last)
}

// Reset empties the block.
func (b *Block) Reset() { b.data, b.unsorted = b.data[:0], false }

// buffer is a run that is being gathered, and the room to sort it in.
type buffer struct {
	Block
	index, spare []position
}

type position struct {
	time       event.Time
	start, end uint32
}

// writeTo writes the records in order.
func (b *buffer) writeTo(w io.Writer) error {
	if !b.unsorted {
		_, err := w.Write(b.data)
		return err
	}
	b.index = b.index[:0]
	for start := 0; start < len(b.data); {
		t, size := firstRecord(b.data[start:])
		b.index = append(b.index, position{t, uint32(start), uint32(start + size)})
		start += size
	}
	b.sort()
	buffered := bufio.NewWriterSize(w, writeBytes)
	for _, p := range b.index {
		_, _ = buffered.Write(b.data[p.start:p.end]) // Flush returns the error.
	}
	return buffered.Flush()
}

// sort orders the index by time, keeping the order of equals. It is a radix sort, as comparing would mispredict half its branches.
func (b *buffer) sort() {
	const digitBits, digits = 11, 1 << 11
	var varying uint64
	for _, p := range b.index {
		varying |= uint64(p.time - b.first)
	}
	b.spare = slices.Grow(b.spare[:0], len(b.index))[:len(b.index)]
	for shift := bits.TrailingZeros64(varying); shift < bits.Len64(varying); shift += digitBits {
		var next [digits]uint32 // Where each digit's next position goes.
		from, to, first := b.index, b.spare, b.first
		for _, p := range from {
			next[uint64(p.time-first)>>(shift&63)%digits]++
		}
		sum := uint32(0)
		for digit, count := range next[:] {
			next[digit], sum = sum, sum+count
		}
		for _, p := range from {
			place := &next[uint64(p.time-first)>>(shift&63)%digits]
			to[*place] = p
			*place++
		}
		b.index, b.spare = to, from
	}
}

// Sorter takes blocks and then gives back their records. It is not for concurrent use.
type Sorter struct {
	dir      string
	runBytes int
	current  *buffer
	spare    chan *buffer
	spilling errgroup.Group

	file *os.File
	size int64
	runs []run
}

// New returns a sorter that spills runs of that size to dir, or to the system's place for temporary files.
func New(dir string, runBytes int) *Sorter {
	s := &Sorter{dir: dir, runBytes: runBytes, current: new(buffer), spare: make(chan *buffer, spillers+1)}
	for range spillers {
		s.spare <- new(buffer)
	}
	return s
}

// Add copies a block's records.
func (s *Sorter) Add(b *Block) error {
	if len(b.data) == 0 {
		return nil
	}
	if n := len(s.current.data); n > 0 && n+len(b.data) > s.runBytes {
		if err := s.spill(); err != nil {
			return err
		}
	}
	c := s.current
	if len(c.data) > 0 || s.file != nil {
		c.data = slices.Grow(c.data, max(s.runBytes-len(c.data), 0)) // Only a small input goes without a whole buffer.
	}
	c.cover(b.first, b.last)
	c.data, c.unsorted = append(c.data, b.data...), c.unsorted || b.unsorted
	return nil
}

func (s *Sorter) spill() error {
	if s.file == nil {
		file, err := os.CreateTemp(s.dir, "eddy-sort-")
		if err != nil {
			return spillError(err)
		}
		s.file = file
		// Where an open file can be removed, nobody else reads it and no crash leaves it behind.
		_ = os.Remove(file.Name())
	}
	full, offset := s.current, s.size
	s.size += int64(len(full.data))
	s.runs = append(s.runs, run{first: full.first, offset: offset, end: s.size})
	s.spilling.Go(func() error {
		err := full.writeTo(io.NewOffsetWriter(s.file, offset))
		if full.Reset(); err != nil {
			full = nil // It tells Add to stop.
		}
		s.spare <- full
		return err
	})
	if s.current = <-s.spare; s.current == nil {
		return spillError(s.spilling.Wait())
	}
	return nil
}

func spillError(err error) error {
	return fmt.Errorf("cannot sort the input on disk: %w; name a folder with room with --temp", err)
}

// Close removes the temporary file.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.spilling.Wait() // Add or Merge reports it.
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
