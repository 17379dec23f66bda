package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/eddy/internal/mesh"
)

// meshPath takes calls between partitions, only from members. A request and its answer are frames: a kind in
// one byte, a number and a length in four each, and that many bytes. The request's first frame is the call.
const meshPath = "/cluster/mesh"

// The kinds of frame. But for the first, their number is a partition.
const (
	// callFrame has the call's name. Its number is how many milliseconds to wait for a partition that is about to run.
	callFrame = iota + 1
	// bodyFrame is for a partition, or from it.
	bodyFrame
	// absentFrame says that the partition has not been given its body.
	absentFrame
	// failedFrame says why its answer cannot be had.
	failedFrame
)

const frameHeadBytes = 9

var errFrames = errors.New("what another node has sent cannot be read: finish upgrading the cluster's nodes")

type frame struct {
	kind   byte
	number int
	body   []byte
}

func (f frame) head() []byte {
	head := append(make([]byte, 0, frameHeadBytes), f.kind)
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(head, uint32(f.number)), uint32(len(f.body)))
}

// readFrame returns [io.EOF] only if there is none.
func readFrame(r io.Reader, maxBytes int) (frame, error) {
	var head [frameHeadBytes]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return frame{}, err
	}
	size := binary.BigEndian.Uint32(head[5:])
	if int64(size) > int64(maxBytes) {
		return frame{}, errFrames
	}
	f := frame{head[0], int(binary.BigEndian.Uint32(head[1:])), make([]byte, size)}
	_, err := io.ReadFull(r, f.body)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return f, err
}

func digestText(length int64, sum []byte) string { return fmt.Sprintf("%d %x", length, sum) }

// meshRequest is signed, and copies no body.
func (k key) meshRequest(ctx context.Context, from, to string, frames []frame) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to+meshPath, nil)
	if err != nil {
		return nil, err
	}
	var pieces net.Buffers
	for _, f := range frames {
		pieces = append(pieces, f.head(), f.body)
		request.ContentLength += int64(frameHeadBytes + len(f.body))
	}
	digest := sha256.New()
	for _, piece := range pieces {
		digest.Write(piece)
	}
	request.GetBody = func() (io.ReadCloser, error) {
		if request.ContentLength <= smallRequestBytes {
			return io.NopCloser(bytes.NewReader(bytes.Join(pieces, nil))), nil
		}
		return io.NopCloser(new(slices.Clone(pieces))), nil
	}
	request.Body, _ = request.GetBody()
	request.Header.Set(digestHeader, digestText(request.ContentLength, digest.Sum(nil)))
	k.signCall(request, from)
	return request, nil
}

// smallRequestBytes are worth joining: only with a reader that it knows does the transport send head and body in one write.
const smallRequestBytes = 16 << 10

// deliver makes one request. It settles each parcel, or gives it to again if it has surely not been delivered.
func (d *dispatch) deliver(parent context.Context, to *presence, parcels []parcel, again func(error, ...parcel)) {
	m := d.member
	ctx, cancel := to.bound(parent)
	defer cancel()
	var connected atomic.Bool // The transport looks for another connection only if the last has carried nothing.
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	frames := []frame{{callFrame, int(max(time.Until(d.deadline).Milliseconds(), 0)), []byte(d.call)}}
	for _, p := range parcels {
		frames = append(frames, frame{bodyFrame, p.partition, p.body})
	}
	request, err := m.key.meshRequest(traced, m.URL, to.URL, frames)
	if err == nil {
		parcels, err = d.exchange(request, parcels, again)
	}
	switch {
	case err == nil:
		to.forget()
		return
	case ctx.Err() != nil:
		err = cmp.Or(parent.Err(), errGone)
	default:
		err = unreachable{to.URL, err}
		to.report(m.Log, err)
	}
	if connected.Load() {
		d.settle(mesh.Answer{Err: err}, parcels...)
	} else {
		again(err, parcels...)
	}
}

// exchange returns the parcels of which it has heard nothing.
func (d *dispatch) exchange(request *http.Request, parcels []parcel, again func(error, ...parcel)) ([]parcel, error) {
	answer, err := d.member.peers.RoundTrip(request)
	if err != nil {
		return parcels, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return parcels, refusal(answer)
	}
	for len(parcels) > 0 {
		f, err := readFrame(answer.Body, d.member.limits.maxCallBytes)
		if err != nil {
			return parcels, err
		}
		i := slices.IndexFunc(parcels, func(p parcel) bool { return p.partition == f.number })
		switch {
		case i < 0:
			return parcels, errFrames
		case f.kind == bodyFrame:
			d.settle(mesh.Answer{Body: f.body}, parcels[i])
		case f.kind == absentFrame:
			again(errNoOwner, parcels[i])
		default:
			d.settle(mesh.Answer{Err: errors.New(string(f.body))}, parcels[i])
		}
		parcels = slices.Delete(parcels, i, i+1)
	}
	_, _ = answer.Body.Read(make([]byte, 1)) // Only a connection that has been read to its end is kept.
	return nil, nil
}

// readCall checks a request's body against the digest that has been signed.
func (m *Member) readCall(r *http.Request) (call frame, bodies []frame, err error) {
	signed := r.Header.Get(digestHeader)
	if !strings.HasPrefix(signed, digestText(r.ContentLength, nil)) {
		return call, nil, errFrames
	}
	digest := sha256.New()
	body := io.TeeReader(r.Body, digest)
	if call, err = readFrame(body, smallRequestBytes); err != nil || call.kind != callFrame {
		return call, nil, cmp.Or(err, errFrames)
	}
	for left := m.limits.maxCallBytes; ; {
		f, err := readFrame(body, left)
		switch {
		case errors.Is(err, io.EOF) && signed == digestText(r.ContentLength, digest.Sum(nil)):
			return call, bodies, nil
		case errors.Is(err, io.EOF):
			return call, nil, errors.New("the body is not the one that was signed")
		case err != nil || f.kind != bodyFrame || f.number >= m.Partitions || len(bodies) == m.Partitions:
			return call, nil, cmp.Or(err, errFrames)
		}
		bodies, left = append(bodies, f), left-len(f.body)
	}
}

// receive serves a request's partitions all at once.
func (m *Member) receive(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(m.limits.stall + time.Duration(r.ContentLength>>20)*time.Second))
	call, bodies, err := m.readCall(r)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	_ = control.SetReadDeadline(time.Time{})
	name, answers := string(call.body), make(chan frame, len(bodies))
	for _, f := range bodies {
		go func() { answers <- m.serve(r.Context(), name, f, time.Duration(call.number)*time.Millisecond) }()
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	for range bodies {
		f := <-answers
		_ = control.SetWriteDeadline(time.Now().Add(m.limits.stall + time.Duration(len(f.body)>>20)*time.Second))
		_, _ = w.Write(f.head()) // A caller that has gone has cancelled the others.
		_, _ = w.Write(f.body)
		if f.kind == absentFrame { // So that it need not wait for the others to look elsewhere.
			_ = control.Flush()
		}
	}
}

// serve answers one body. It waits for a partition that is this member's, so that the body need not cross again.
func (m *Member) serve(ctx context.Context, call string, f frame, wait time.Duration) frame {
	s := m.now()
	if s.owners[f.number] == nil {
		patience, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		defer context.AfterFunc(m.draining, cancel)()
		for s.owners[f.number] == nil && s.roster.Partitions[f.number].Owner == m.id && s.await(patience) {
			s = m.now()
		}
	}
	if s.owners[f.number] == nil {
		return frame{absentFrame, f.number, nil}
	}
	body := s.owners[f.number].Mesh().Serve(ctx, call, f.body)
	if len(body) > m.limits.maxCallBytes {
		return frame{failedFrame, f.number, []byte(m.tooLarge(len(body)).Error())}
	}
	return frame{bodyFrame, f.number, body}
}
