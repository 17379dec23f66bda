package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"example.com/eddy/internal/wire"
)

// Saved state is stateMagic, the format's version, the fingerprint of the
// definitions, the state itself, and a CRC-32C of all that.
const (
	stateMagic   = "eddy state\n"
	stateVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Save returns all the engine's state.
func (e *Engine) Save() []byte {
	b := wire.AppendWord(wire.AppendUint([]byte(stateMagic), stateVersion), e.fingerprint)
	b = wire.AppendUint(wire.AppendTime(b, e.now), e.lastID)
	for _, in := range e.intakes {
		for _, n := range in.counts {
			b = wire.AppendUint(b, n)
		}
		b = in.ids.save(b)
	}
	for _, t := range e.tables {
		b = t.Save(b)
	}
	for _, s := range e.strategies {
		b = s.Save(b)
	}
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// Load gives a new engine the state that one of the same project saved. After an error it must not be used.
func (e *Engine) Load(state []byte) error {
	body, is := bytes.CutPrefix(state, []byte(stateMagic))
	end := len(body) - crc32.Size
	if !is || end < 0 {
		return errors.New("this is not Eddy's saved state")
	}
	r := wire.NewReader(body[:end])
	if version := r.Uint(); version != stateVersion {
		return fmt.Errorf("the saved state has format %d, and this Eddy reads format %d: use the Eddy that saved it, or a later one", version, stateVersion)
	}
	if crc32.Checksum(state[:len(stateMagic)+end], castagnoli) != binary.LittleEndian.Uint32(body[end:]) {
		return fmt.Errorf("saved state: %w", wire.ErrDamaged)
	}
	if r.Word() != e.fingerprint {
		return errors.New("the state was saved under other definitions: load it with those")
	}
	e.now, e.lastID = r.Time(), r.Uint()
	for _, in := range e.intakes {
		for i := range in.counts {
			in.counts[i] = r.Uint()
		}
		in.ids.load(&r)
	}
	for _, t := range e.tables {
		t.Load(&r)
	}
	for _, s := range e.strategies {
		s.Load(&r)
	}
	if r.Err() != nil || r.More() {
		return fmt.Errorf("saved state: %w", wire.ErrDamaged)
	}
	return nil
}
