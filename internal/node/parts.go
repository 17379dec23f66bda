package node

import (
	"encoding/json"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// A part of a request goes to the partition that it belongs to, and its result comes back. Each is what
// it has besides events, as JSON, a book of shapes, and the events.

// EncodePart returns [ErrChanged] if the submissions' definitions have.
func (n *Node) EncodePart(request Request) ([]byte, error) {
	edition, submissions := n.Edition(), request.Submissions
	if err := edition.claim(submissions); err != nil {
		return nil, err
	}
	request.Submissions = nil
	size, numbers := 0, []int{0}
	for i := range submissions {
		s := &submissions[i]
		if s.Event.Definition == nil {
			s.Event.Definition, s.Event.Data = unknown, nil
		}
		if number := edition.shapes.numberOf(s.Event.Definition); !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
		size += 2*len(s.Raw) + 64
	}
	b := wire.AppendLen(edition.shapes.appendBook(appendJSON(make([]byte, 0, size+1024), request), numbers), len(submissions))
	var last Place
	for i := range submissions {
		s := &submissions[i]
		b = edition.shapes.appendStored(b, &Stored{Event: s.Event, Messages: s.Problems, Raw: s.Raw, Form: s.Form, Replaces: s.Replaces})
		same := s.Place.Topic == last.Topic && s.Place.Log == last.Log
		if b = wire.AppendBool(b, same); !same {
			b = wire.AppendBytes(wire.AppendBytes(b, s.Place.Topic), s.Place.Log)
		}
		b, last = wire.AppendUint(wire.AppendUint(b, uint64(s.Place.Partition)), uint64(s.Place.Offset)), s.Place
	}
	return b, nil
}

func appendJSON(b []byte, v any) []byte {
	text, _ := json.Marshal(v) // They are strings and numbers.
	return wire.AppendBytes(b, text)
}

// DecodePart keeps the bytes.
func (n *Node) DecodePart(b []byte) (request Request, err error) {
	r := wire.NewReader(b)
	if err := json.Unmarshal(r.Bytes(), &request); err != nil {
		return request, err
	}
	theirs, _ := n.Edition().shapes.readBook(&r)
	request.Submissions = make([]Submission, r.Len())
	var at Place
	for i := range request.Submissions {
		var s Stored
		if theirs.readStored(&r, &s); !r.Bool() {
			at.Topic, at.Log = r.Str(), r.Str()
		}
		at.Partition, at.Offset = int32(r.Uint()), int64(r.Uint())
		request.Submissions[i] = Submission{s.Event, s.Messages, s.Raw, s.Form, s.Replaces, at}
	}
	return request, r.Err()
}

// EncodeResult is for that of a part.
func (n *Node) EncodeResult(result *Result) ([]byte, error) {
	b := wire.AppendLen(appendJSON(nil, Result{Incomplete: result.Incomplete, Notes: result.Notes}), len(result.Receipts))
	for _, receipt := range result.Receipts {
		b = wire.AppendLen(wire.AppendUint(append(wire.AppendUint(b, receipt.ID), byte(receipt.Status)), receipt.Original), len(receipt.Messages))
		for _, m := range receipt.Messages {
			b = wire.AppendBytes(b, m)
		}
	}
	var numbers []int
	all := &n.Edition().shapes
	for _, s := range result.Emitted {
		s.Definition, numbers = all.byNumber[s.shape], append(numbers, s.shape)
	}
	b = all.appendBook(b, numbers)
	for _, s := range result.Emitted {
		b = all.appendStored(b, s)
	}
	return b, nil
}

// DecodeResult keeps the bytes.
func (n *Node) DecodeResult(b []byte) (*Result, error) {
	r, result := wire.NewReader(b), new(Result)
	if err := json.Unmarshal(r.Bytes(), result); err != nil {
		return nil, err
	}
	result.Receipts = make([]Receipt, r.Len())
	for i := range result.Receipts {
		receipt := &result.Receipts[i]
		*receipt = Receipt{ID: r.Uint(), Status: event.Status(r.Index(event.Statuses)), Original: r.Uint()}
		for range r.Len() {
			receipt.Messages = append(receipt.Messages, r.Str())
		}
	}
	for theirs, _ := n.Edition().shapes.readBook(&r); r.More(); {
		result.Emitted = append(result.Emitted, new(Stored))
		theirs.readStored(&r, result.Emitted[len(result.Emitted)-1])
	}
	return result, r.Err()
}
