package timesort

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// The runs share mergeBytes for reading, within these bounds for each.
const mergeBytes, minReadBytes, maxReadBytes = 8 << 20, 4 << 10, 128 << 10

// run is a sorted stretch of the file, and what has been read of it.
type run struct {
	first       event.Time
	offset, end int64 // What is yet to be read.
	buffer      []byte
	unread      []byte // The part of it that has yet to be given out.
}

// Merge ends the input, and yields every record in order. A body is lent for
// the call. It stops early if yield returns false.
func (s *Sorter) Merge(yield func(t event.Time, body []byte) bool) error {
	if err := s.spilling.Wait(); err != nil {
		return spillError(err)
	}
	if len(s.current.data) > 0 {
		last := bytes.NewBuffer(make([]byte, 0, len(s.current.data)))
		_ = s.current.writeTo(last) // A buffer does not fail.
		s.runs = append(s.runs, run{first: s.current.first, unread: last.Bytes()})
	}
	s.current, s.spare = nil, nil
	// A Seq is the run's number, since earlier runs win ties.
	next := timeline.NewTournament(len(s.runs), func(i int) timeline.Place { return timeline.Place{Time: s.runs[i].first, Seq: uint64(i)} })
	for i, last := next.First(), -1; i >= 0; i = next.First() {
		r, at := &s.runs[i], timeline.Never
		// A run that wins twice running is likely to go on, and then it is cheaper to watch its nearest rival.
		rival := timeline.Place{Time: event.Beginning}
		if i == last {
			rival = next.Second()
		}
		last = i
		for first := true; len(r.unread) > 0 || r.offset < r.end; {
			t, size := firstRecord(r.unread)
			if size == 0 {
				if err := s.readMore(r); err != nil {
					return err
				}
				continue
			}
			if place := (timeline.Place{Time: t, Seq: uint64(i)}); !first && rival.Before(place) {
				at = place
				break
			}
			body := r.unread[headerBytes:size]
			if r.unread, first = r.unread[size:], false; !yield(t, body) {
				return nil
			}
		}
		if next.Replace(at); at == timeline.Never {
			r.buffer, r.unread = nil, nil
		}
	}
	return nil
}

// readMore fills the buffer, after the part of a record that was left in it.
func (s *Sorter) readMore(r *run) error {
	size := max(min(mergeBytes/len(s.runs), maxReadBytes), minReadBytes, 2*len(r.unread))
	r.buffer = slices.Grow(r.buffer[:0], size)
	buf := r.buffer[:min(int64(size), int64(len(r.unread))+r.end-r.offset)]
	kept := copy(buf, r.unread)
	if kept == len(buf) {
		return fmt.Errorf("the temporary file: %w", wire.ErrDamaged)
	}
	n, err := s.file.ReadAt(buf[kept:], r.offset)
	if err != nil {
		return spillError(err)
	}
	r.unread, r.offset = buf, r.offset+int64(n)
	return nil
}
