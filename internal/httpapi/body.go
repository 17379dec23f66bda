package httpapi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"example.com/eddy/internal/intake"
)

const (
	// unknownLengthBytes is the first buffer for a body that does not say how long it is.
	unknownLengthBytes = 4 << 10
	// smallBodyBytes is the largest body that is decoded without waiting for a core.
	smallBodyBytes = 64 << 10
)

var errBusy = huma.Error429TooManyRequests("the server holds as many bytes of requests as it may: send it again in a moment")

// body returns the request's body, unpacked, in memory that is never used again.
// It counts among the bytes in flight until the request ends.
func (x *exchange) body() ([]byte, error) {
	r := x.request
	encoding := strings.ToLower(r.Header.Get("Content-Encoding"))
	if encoding != "" && encoding != "identity" && encoding != "gzip" && encoding != "x-gzip" {
		x.Header().Set("Accept-Encoding", "gzip")
		return nil, huma.Error415UnsupportedMediaType("the server does not know that Content-Encoding: use gzip, or none")
	}
	if r.ContentLength > x.api.limits.bodyBytes {
		return nil, x.tooLarge()
	}
	body, err := x.readAll(r.Body, r.ContentLength, true)
	if err != nil {
		return nil, err
	}
	x.bodyRead = true
	_ = x.control.SetReadDeadline(time.Time{})
	// A .gz file is known by its content, as it is in `eddy run`.
	if strings.HasSuffix(encoding, "gzip") || len(body) > 1 && body[0] == 0x1f && body[1] == 0x8b {
		return x.unzip(body)
	}
	return body, nil
}

var unzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

func (x *exchange) unzip(packed []byte) ([]byte, error) {
	z := unzippers.Get().(*gzip.Reader)
	defer unzippers.Put(z)
	if err := z.Reset(bytes.NewReader(packed)); err != nil {
		return nil, unreadable(err)
	}
	// The trailer gives the length of the last member: a good guess, and no more.
	return x.readAll(z, int64(binary.LittleEndian.Uint32(packed[len(packed)-4:])), false)
}

// readAll takes memory as the bytes come, so that a length that is only claimed costs little.
func (x *exchange) readAll(r io.Reader, expected int64, fromClient bool) ([]byte, error) {
	limit := x.api.limits.bodyBytes
	var b []byte
	for renewed := 0; ; {
		if len(b) == cap(b) {
			size := max(2*int64(len(b)), unknownLengthBytes)
			if expected >= int64(len(b)) {
				size = min(max(size, smallBodyBytes, min(16*int64(len(b)), stallBytes)), expected+1) // One more shows the end.
			}
			if size = min(size, limit+1); !x.api.inFlight.TryAcquire(size - int64(len(b))) {
				return nil, errBusy
			}
			x.reserved += size - int64(len(b))
			b = append(make([]byte, 0, size), b...)
		}
		n, err := r.Read(b[len(b):cap(b)])
		switch b = b[:len(b)+n]; {
		case int64(len(b)) > limit:
			return nil, x.tooLarge()
		case errors.Is(err, io.EOF):
			return b, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, huma.Error408RequestTimeout(fmt.Sprintf("the body came slower than the limit of 1 MiB in %s: send it again", x.api.limits.stall))
		case err != nil:
			return nil, unreadable(err)
		case fromClient && len(b)-renewed >= stallBytes:
			renewed = len(b)
			_ = x.control.SetReadDeadline(time.Now().Add(x.api.limits.stall))
		}
	}
}

func unreadable(err error) error {
	return huma.Error400BadRequest(fmt.Sprintf("the body is cut short or damaged (%v): send it again", err))
}

func (x *exchange) tooLarge() error {
	return huma.Error413RequestEntityTooLarge(fmt.Sprintf(
		"the request is larger than the limit of %s, after decompression: send it in smaller parts", humanize.IBytes(uint64(x.api.limits.bodyBytes))))
}

// refusesLargeBody reports whether a caller with a token may still be sending when it is refused.
func (x *exchange) refusesLargeBody(status int) bool {
	length := x.request.ContentLength
	return !x.bodyRead && (length < 0 || length > smallBodyBytes) && x.token.Name != "" && status != http.StatusRequestTimeout
}

// discardTime is how long a body that was refused is still listened to.
const discardTime = 5 * time.Second

// discardBody follows the refusal. Many clients read no answer until they have
// sent all, and would see only a broken connection.
func (x *exchange) discardBody() {
	_ = x.control.Flush()
	_ = x.control.SetReadDeadline(time.Now().Add(discardTime))
	_, _ = io.Copy(io.Discard, x.request.Body)
}

// recordBytes is about what a record takes once it is decoded, however short it is.
const recordBytes = 384

// reserveRecords counts among the bytes in flight what the body will be decoded to, as far as a glance
// shows, so that an overloaded server spends no work on it. A request that is alone always has room.
func (x *exchange) reserveRecords() error {
	mark := []byte("\n")
	if bytes.HasPrefix(bytes.TrimSpace(x.wholeBody), []byte("[")) {
		mark = []byte("{")
	}
	records := min(bytes.Count(x.wholeBody, mark), intake.MaxRecords)
	size := min(int64(records)*recordBytes, x.api.limits.inFlightBytes-x.reserved)
	if !x.api.inFlight.TryAcquire(size) {
		return errBusy
	}
	x.reserved += size
	return nil
}

// decodeBody reads the body, once, and decodes it. Large ones take turns, since tiny
// records can make rows of many times their size.
func decodeBody[T any](x *exchange, decode func(body []byte) (T, error)) (decoded T, err error) {
	if x.wholeBody == nil {
		if x.wholeBody, err = x.body(); err != nil {
			return decoded, err
		}
		if err := x.reserveRecords(); err != nil {
			return decoded, err
		}
	}
	body := x.wholeBody
	if len(body) > smallBodyBytes {
		if err := x.api.decoding.Acquire(x.context(), 1); err != nil {
			return decoded, err
		}
		defer x.api.decoding.Release(1)
	}
	decoded, err = decode(body)
	return decoded, blameBody(err)
}
