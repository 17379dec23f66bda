package store

import (
	"encoding/binary"
	"io"
)

// stretchBytes is how many packed bytes end a stretch. Unpacked and decoded, it still fits in a core's cache.
const stretchBytes = 48 << 10

// A Stretch is neighbouring pages as they are stored, so that any goroutine can unpack them. It can be used again.
type Stretch struct {
	store    *Store
	from, to uint64
	packed   []byte
	pages    []packedPage
	buffer   []byte
}

type packedPage struct {
	end  int
	last uint64
}

// Stretches calls read with a function that takes the next stretch of the records in (after, until],
// or returns [io.EOF]. That is for one goroutine at a time, and only until read returns.
func (s *Store) Stretches(after, until uint64, read func(take func(*Stretch) error) error) error {
	return s.use(func() error {
		p, err := s.pages(s.current().head)
		if err != nil {
			return err
		}
		defer p.close()
		from, to, next := min(after, maxPosition)+1, min(until, maxPosition)+1, false
		return read(func(into *Stretch) error {
			into.store, into.from, into.to, into.packed, into.pages = s, from, to, into.packed[:0], into.pages[:0]
			for from < to && len(into.packed) < stretchBytes {
				page, err := p.stored(from, next)
				if err != nil {
					return err
				}
				if from, next = to, true; page != nil {
					last := binary.BigEndian.Uint64(p.it.Key())
					into.packed = append(into.packed, page...)
					into.pages, from = append(into.pages, packedPage{len(into.packed), last}), last+1
				}
			}
			if len(into.pages) == 0 {
				return io.EOF
			}
			return nil
		})
	})
}

// Records visits its records in order. The Record is lent, and so is all that it points to.
func (st *Stretch) Records(visit func(*Record)) error {
	in := pages{store: st.store}
	start := 0
	for _, packed := range st.pages {
		page, err := unpackPage(st.buffer, st.packed[start:packed.end])
		if err == nil {
			in.rest, st.buffer, start = page, page, packed.end
			_, err = in.visitRest(st.from, st.to, func(r *Record, stub bool) bool {
				if !stub {
					visit(r)
				}
				return true
			})
		}
		if err != nil {
			in.last = packed.last
			return in.describe(err)
		}
	}
	return nil
}
