package intake

import (
	"fmt"

	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/wire"
)

const formVersion = 1

// A form says how a submission's bytes were read. It is stored with them as the
// version, the kind, bound and cut, and then what its kind needs.
type form struct {
	kind formKind
	// bound is as in [Sender], and cut says that the bytes are only the start of what was sent.
	bound, cut bool

	decimal  string       // Of a payloadForm: the mark that the sender named.
	layout   codec.Layout // Of a payloadForm.
	envelope []byte       // Of a wrappedForm.
}

type formKind int

const (
	// madeForm is that of an event whose header was never text: a strategy, agent or program made it.
	madeForm formKind = iota
	envelopeForm
	payloadForm
	// wrappedForm is a payload whose envelope came apart from it.
	wrappedForm
)

func (f form) encode() []byte {
	b := make([]byte, 0, 16)
	b = wire.AppendBool(wire.AppendBool(wire.AppendLen(wire.AppendLen(b, formVersion), int(f.kind)), f.bound), f.cut)
	switch l := f.layout; f.kind {
	case wrappedForm:
		b = wire.AppendBytes(b, f.envelope)
	case payloadForm:
		b = wire.AppendBool(wire.AppendBytes(wire.AppendBytes(b, f.decimal), l.Delimiter), l.Transcoded)
		b = wire.AppendBool(b, l.MarkInDoubt)
		b = wire.AppendLen(wire.AppendLen(b, l.Width), len(l.Header))
		for _, name := range l.Header {
			b = wire.AppendBytes(b, name)
		}
	}
	return b
}

func readForm(stored []byte) (f form, err error) {
	if len(stored) == 0 {
		return form{kind: madeForm}, nil
	}
	r := wire.NewReader(stored)
	if version := r.Uint(); version != formVersion {
		return f, fmt.Errorf("its bytes are stored in version %d of their format, which this Eddy cannot read: send it anew", version)
	}
	f.kind, f.bound, f.cut = formKind(r.Index(int(wrappedForm)+1)), r.Bool(), r.Bool()
	switch l := &f.layout; f.kind {
	case wrappedForm:
		f.envelope = r.Bytes()
	case payloadForm:
		f.decimal, l.Delimiter, l.Transcoded, l.MarkInDoubt, l.Width = r.Str(), r.Str(), r.Bool(), r.Bool(), int(r.Uint())
		for range r.Len() {
			l.Header = append(l.Header, r.Str())
		}
	}
	return f, r.Err()
}
