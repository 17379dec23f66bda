package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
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
	claimed int // How many values and fields the counts so far have claimed.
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

// take reads n bytes.
func (r *Reader) take(n uint64) []byte {
	b, at := r.b, r.at
	if n > uint64(len(b)-at) {
		r.Fail()
		return nil
	}
	r.at += int(n)
	return b[at:r.at]
}

// Skip passes over n bytes.
func (r *Reader) Skip(n int) {
	if r.at += n; r.at > len(r.b) {
		r.Fail()
	}
}

// Uint reads a varint.
func (r *Reader) Uint() uint64 {
	if at := r.at; uint(at) < uint(len(r.b)) && r.b[at] < 0x80 { // A varint of one byte.
		r.at++
		return uint64(r.b[at])
	}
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
	at := r.at
	if at+8 > len(r.b) {
		r.Fail()
		return 0
	}
	r.at += 8
	return binary.LittleEndian.Uint64(r.b[at : at+8])
}

// Time reads a time.
func (r *Reader) Time() event.Time { return event.Time(r.Word()) }

// Bool reads a bool.
func (r *Reader) Bool() bool {
	if at := r.at; uint(at) < uint(len(r.b)) && r.b[at]-tagFalse <= tagTrue-tagFalse {
		r.at++
		return r.b[at] == tagTrue
	}
	r.Fail()
	return false
}

// Bytes reads bytes after their length.
func (r *Reader) Bytes() []byte {
	if at := r.at; uint(at) < uint(len(r.b)) && r.b[at] < 0x80 { // A varint of one byte.
		r.at++
		return r.take(uint64(r.b[at]))
	}
	return r.take(r.Uint())
}

// Str reads a string after its length.
func (r *Reader) Str() string { return event.Text(r.Bytes()) }

// Value reads a value.
func (r *Reader) Value() event.Value {
	var one [1]event.Value
	r.Values(one[:])
	return one[0]
}

// Values reads as many values as fill into.
func (r *Reader) Values(into []event.Value) {
	for i := range into {
		b, at := r.b, r.at
		if uint(at) >= uint(len(b)) {
			r.Fail()
			clear(into[i:])
			return
		}
		tag := int(b[at])
		if end := at + 1 + tag - tagShortString; end > at+1 && end <= len(b) {
			into[i], r.at = event.StringValue(event.Text(b)[at+1:end]), end
			continue
		}
		if n := tag - tagDecimal; n > 0 && n <= 16 && at+n < len(b) {
			if d, ok := event.DecimalFromUnits(signedBefore(b, at+1+n, n)); ok {
				into[i], r.at = event.DecimalValue(d), at+1+n
				continue
			}
		}
		if n := tag - tagAmount; n > 0 && n <= 8 && at+n < len(b) {
			sign, count := signedBefore(b, at+1+n, n)
			hi, lo := bits.Mul64(count, amountUnits)
			d, _ := event.DecimalFromUnits(int64(hi)-sign&amountUnits, lo) // No word of them is out of range.
			into[i], r.at = event.DecimalValue(d), at+1+n
			continue
		}
		r.at++
		into[i] = r.other(byte(tag))
	}
}

// other reads the rest of any value but a sound decimal or short string.
func (r *Reader) other(tag byte) event.Value {
	switch tag {
	case tagNull:
	case tagShortString:
		return event.StringValue("")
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
	row := make([]event.Value, r.enter())
	r.Values(row)
	r.depth--
	return row
}

// enter reads the count of a row's values or a schema's fields, and goes one level deeper.
func (r *Reader) enter() int {
	n := r.Len()
	r.depth++
	// Each has a byte of its own, so nested ones cannot all claim the same bytes.
	if r.claimed += n; r.claimed > len(r.b) || r.depth > maxDepth {
		r.Fail()
		return 0
	}
	return n
}

// signedBefore returns the number in the n bytes, 1 to 16, that come before b[end].
// It loads whole words, and shifts the surplus out.
func signedBefore(b []byte, end, n int) (hi int64, lo uint64) {
	if end < 8 {
		for i := end - n; i < end; i++ {
			hi = int64(b[i])<<56 | int64(uint64(hi)>>8)
		}
	} else {
		hi = int64(binary.LittleEndian.Uint64(b[end-8 : end]))
	}
	if hi >>= uint(-n*8) & 63; n <= 8 {
		return hi >> 63, uint64(hi)
	}
	return hi, binary.LittleEndian.Uint64(b[end-n : end-n+8])
}

// Event reads an event of that definition.
func (r *Reader) Event(d *event.Definition) (e event.Event) {
	r.EventInto(&e, d, make([]event.Value, len(d.Fields)), nil)
	return e
}

// EventInto is [Reader.Event] into memory that is given: a slot for each field, and a header, unless that is nil.
func (r *Reader) EventInto(e *event.Event, d *event.Definition, data []event.Value, header *event.Header) {
	e.Definition, e.Header, e.Data = d, nil, data
	e.ID, e.Origin, e.Time, e.Arrival = r.Uint(), r.Uint(), r.Time(), r.Time()
	switch n := r.Len(); {
	case n == len(data):
		r.Values(data)
	case n == 0:
		e.Data = nil
	default:
		r.Fail()
		clear(data)
	}
	e.Cause, e.Home = r.Uint(), 0
	depth := r.Uint()
	if e.Depth = uint8(depth); depth >= homeFollows {
		e.Home = r.Uint()
	}
	if e.History = r.Bool(); !r.Bool() {
		return
	}
	if e.Header = header; header == nil {
		e.Header = new(event.Header)
	}
	*e.Header = event.Header{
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
}
