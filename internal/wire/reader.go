package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
	"unsafe"

	"example.com/eddy/event"
)

// ErrDamaged says that bytes are not what this package wrote.
var ErrDamaged = errors.New("the data is cut short or damaged")

// maxDepth stops damaged data from exhausting the stack. Good values nest far less.
const maxDepth = 1000

// Reader reads what the Append functions wrote. After a fault it gives zeros,
// so callers check [Reader.Err] once, at the end. The strings that it returns
// point into its bytes: clone them if those bytes may change.
type Reader struct {
	b       []byte
	at      int
	depth   int
	values  int // How many values the rows so far have claimed.
	damaged bool
}

// NewReader returns a reader of b.
func NewReader(b []byte) Reader { return Reader{b: b} }

// NewStringReader returns a reader of the bytes of s.
func NewStringReader(s string) Reader { return NewReader(unsafe.Slice(unsafe.StringData(s), len(s))) }

// Err returns [ErrDamaged] if any read has failed.
func (r *Reader) Err() error {
	if r.damaged {
		return ErrDamaged
	}
	return nil
}

// Fail marks the data as damaged.
func (r *Reader) Fail() { r.damaged, r.at = true, len(r.b) }

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int { return r.at }

// More reports whether bytes are left.
func (r *Reader) More() bool { return r.at < len(r.b) }

func (r *Reader) take(n int) []byte {
	if n > len(r.b)-r.at {
		r.Fail()
		return nil
	}
	r.at += n
	return r.b[r.at-n : r.at]
}

// Uint reads a varint.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.b[r.at:])
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.at += size
	return n
}

func (r *Reader) int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Len reads a count of things that follow, each of a byte or more.
func (r *Reader) Len() int { return r.Index(len(r.b) - r.at) }

// Index reads a number that must be below limit.
func (r *Reader) Index(limit int) int {
	n := r.Uint()
	if n >= uint64(limit) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Word reads 8 bytes.
func (r *Reader) Word() uint64 {
	if len(r.b)-r.at < 8 {
		r.Fail()
		return 0
	}
	r.at += 8
	return binary.LittleEndian.Uint64(r.b[r.at-8:])
}

// Time reads a time.
func (r *Reader) Time() event.Time { return event.Time(r.Word()) }

// Bool reads a bool.
func (r *Reader) Bool() bool {
	v := r.Value()
	if v.Kind() != event.KindBool {
		r.Fail()
		return false
	}
	return v.Bool()
}

// Bytes reads bytes after their length.
func (r *Reader) Bytes() []byte { return r.take(r.Len()) }

// Str reads a string after its length.
func (r *Reader) Str() string { return event.Text(r.Bytes()) }

// Value reads a value.
func (r *Reader) Value() event.Value {
	if !r.More() {
		r.Fail()
		return event.Value{}
	}
	tag := r.b[r.at]
	r.at++
	switch {
	case tag >= tagShortString:
		return event.StringValue(event.Text(r.take(int(tag - tagShortString))))
	case tag > tagDecimal && tag <= tagDecimal+16:
		return r.decimal(int(tag - tagDecimal))
	}
	switch tag {
	case tagNull:
	case tagFalse, tagTrue:
		return event.BoolValue(tag == tagTrue)
	case tagInt:
		return event.IntValue(r.int())
	case tagDuration:
		return event.DurationValue(time.Duration(r.int()))
	case tagFloat:
		if f := math.Float64frombits(r.Word()); f-f == 0 {
			return event.FloatValue(f)
		}
		r.Fail()
	case tagTime:
		return event.TimeValue(r.Time())
	case tagString:
		return event.StringValue(r.Str())
	case tagList:
		return event.ListValue(r.Row())
	case tagObject:
		return event.ObjectValue(r.Row())
	default:
		r.Fail()
	}
	return event.Value{}
}

// Row reads values after their count, into a new slice.
func (r *Reader) Row() []event.Value {
	n := r.Len()
	r.depth++
	// Each value has a byte of its own, so nested rows cannot all claim the same bytes.
	if r.values += n; r.values > len(r.b) || r.depth > maxDepth {
		r.Fail()
		n = 0
	}
	row := make([]event.Value, n)
	for i := range row {
		row[i] = r.Value()
	}
	r.depth--
	return row
}

func (r *Reader) decimal(n int) event.Value {
	// Sixteen bytes are loaded whatever n is, and the surplus is shifted out.
	body := r.b[r.at:]
	if len(body) < 16 {
		var padded [16]byte
		copy(padded[:], body)
		body = padded[:]
	}
	r.take(n)
	lo, hi := binary.LittleEndian.Uint64(body), int64(binary.LittleEndian.Uint64(body[8:]))
	if surplus := uint(-n*8) & 63; n > 8 {
		hi = hi << surplus >> surplus
	} else {
		lo = uint64(int64(lo) << surplus >> surplus)
		hi = int64(lo) >> 63
	}
	d, ok := event.DecimalFromUnits(hi, lo)
	if !ok {
		r.Fail()
		return event.Value{}
	}
	return event.DecimalValue(d)
}

// Event reads an event of that definition.
func (r *Reader) Event(d *event.Definition) event.Event {
	e := event.Event{Definition: d, ID: r.Uint(), Origin: r.Uint(), Time: r.Time(), Arrival: r.Time(), Data: r.Row()}
	e.Cause, e.Depth, e.History = r.Uint(), uint8(r.Uint()), r.Bool()
	if len(e.Data) == 0 && len(d.Fields) > 0 {
		e.Data = nil
	} else if len(e.Data) != len(d.Fields) {
		r.Fail()
		e.Data = make([]event.Value, len(d.Fields))
	}
	if !r.Bool() {
		return e
	}
	e.Header = &event.Header{
		Purpose: r.Str(), Source: r.Str(), Channel: r.Str(), ExternalID: r.Str(), ReferenceKey: r.Str(),
		Reference: r.Value(), SensitiveReference: r.Bool(),
	}
	if n := r.Len(); n > 0 {
		e.Header.Context = make(map[string]string, n)
		for range n {
			name := r.Str()
			e.Header.Context[name] = r.Str()
		}
	}
	return e
}
