package store

import (
	"fmt"
	"slices"
	"sync"

	"github.com/minio/minlz"

	"example.com/eddy/internal/wire"
)

// A stored page is a byte that says how it is packed, and then the page.
// Packing it before it is written, and not only in Pebble's tables, spares the
// log, the memtable and their checksums two thirds of the bytes.
const (
	plainPage = iota
	minLZPage
)

// minPackBytes is the size below which packing a page gains too little.
const minPackBytes = 256

func packPage(buffer, page []byte) []byte {
	if len(page) >= minPackBytes && len(page) <= minlz.MaxBlockSize {
		buffer, _ = minlz.AppendEncoded(append(buffer[:0], minLZPage), page, minlz.LevelFastest) // It fails only on a larger page.
		return buffer
	}
	return append(append(buffer[:0], plainPage), page...)
}

// unpackPage returns the page in buffer if that has room, and else in new memory.
func unpackPage(buffer, stored []byte) ([]byte, error) {
	switch {
	case len(stored) == 0 || stored[0] > minLZPage:
		return nil, wire.ErrDamaged
	case stored[0] == plainPage:
		return append(buffer[:0], stored[1:]...), nil
	}
	page, err := minlz.Decode(buffer[:cap(buffer)], stored[1:])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	}
	return page, nil
}

// maxIdlePages is how many buffers a packer keeps between commits.
const maxIdlePages = 256

// packer packs a transaction's pages as they fill, beside the writer.
type packer struct {
	running sync.WaitGroup
	packed  []*[]byte // The first count are this transaction's.
	count   int
}

func (p *packer) next() *[]byte {
	if p.count++; p.count > len(p.packed) {
		p.packed = append(p.packed, new([]byte))
	}
	return p.packed[p.count-1]
}

// start packs a page that will not change before finish.
func (p *packer) start(page []byte) {
	into := p.next()
	p.running.Go(func() { *into = packPage(*into, page) })
}

// finish packs the last page, and returns all of them, good until the next transaction.
func (p *packer) finish(last []byte) []*[]byte {
	into := p.next()
	*into = packPage(*into, last)
	p.running.Wait()
	all := p.packed[:p.count]
	if p.count = 0; len(all) > maxIdlePages || slices.ContainsFunc(all, func(b *[]byte) bool { return cap(*b) > 4*pageBytes }) {
		p.packed = nil
	}
	return all
}
