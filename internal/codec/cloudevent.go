package codec

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/eddy/event"
)

// This file is the one mapping between envelopes and CloudEvents 1.0, both ways and for every transport.

// The media types of a CloudEvent in structured mode, and of a batch of them.
const (
	CloudEventType      = "application/cloudevents+json"
	CloudEventBatchType = "application/cloudevents-batch+json"
)

// IsStructured reports whether a content type says that the attributes are in the body, whatever other headers there are.
func IsStructured(contentType string) bool {
	return strings.HasPrefix(strings.ToLower(contentType), "application/cloudevents")
}

// restOfContext is the extension that holds, as the text of a JSON object, the context that cannot be extensions.
const restOfContext = "eddycontext"

var (
	cloudEventKeys = map[string]string{"type": "eventType", "id": "externalId", "subject": "referenceValue"}
	extensionName  = regexp.MustCompile(`^[a-z0-9]+$`)
	// plainURI is the URI references that need no closer look: a path, after a scheme and host or not.
	plainURI = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z0-9+.-]*:(?://[\w.-]+(?::\d+)?(?:/|$)|/?[\w.~-])|/?[\w.~-]+(?:/|$))(?:[\w.~/:@!$&'()*+,;=?-]|%[0-9A-Fa-f]{2})*(?:#[\w.~/-]*)?$`)
)

// CloudEventAttributes yields the attributes of e, but for datacontenttype: its data is JSON.
// In binary mode, each is a header.
func CloudEventAttributes(e *event.Event) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		h, d, id := e.Sender(), e.Definition, e.ExternalID()
		if id == "" { // The arrival tells apart the events of two servers, and those before and after a restore.
			id = fmt.Sprintf("%d-%d", e.ID, e.Arrival)
		} else if h.ExternalID == "" { // A field is unique only among the events of one name, and an id must be within its source.
			id = d.Name + ":" + id
		}
		for _, a := range [...][2]string{
			{"specversion", "1.0"}, {"id", id}, {"source", uriReference(cmp.Or(h.Source, "eddy"))}, {"type", d.Type},
			{"subject", e.ReferenceValue()}, {"time", e.Time.String()}, {"eventsubtype", d.Subtype},
			{"eventpurpose", e.Purpose()}, {"channel", h.Channel}, {"referencekey", e.ReferenceKey()},
		} {
			if a[1] != "" && !yield(a[0], a[1]) {
				return
			}
		}
		if len(h.Context) == 0 {
			return
		}
		rest := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(h.Context)) {
			if value := h.Context[name]; !isExtension(name, value) {
				rest[name] = value
			} else if !yield(name, value) {
				return
			}
		}
		if len(rest) > 0 {
			text, _ := json.Marshal(rest) // Strings cannot fail.
			yield(restOfContext, string(text))
		}
	}
}

func uriReference(source string) string {
	if plainURI.MatchString(source) {
		return source
	}
	return strings.NewReplacer("%2F", "/", ":", "%3A").Replace(url.PathEscape(source))
}

// isExtension reports whether an entry of the context, as an attribute, is allowed and would be read back as it is.
func isExtension(name, value string) bool {
	if name == "dataschema" {
		return plainURI.MatchString(value) && strings.Contains(strings.Split(value, "/")[0], ":")
	}
	taken := cloudEventKeys[name] != "" || name == "datacontenttype" || name == restOfContext ||
		slices.ContainsFunc(envelopeKeys[:specVersionKey+1], func(key string) bool { return strings.EqualFold(key, name) })
	return !taken && extensionName.MatchString(name)
}

// AppendAttributes appends attributes as a JSON object. Made from the headers
// of a CloudEvent in binary mode, it is the envelope of the data that came with them.
func AppendAttributes(b []byte, attributes iter.Seq2[string, string]) []byte {
	b, comma := append(b, '{'), ""
	for name, value := range attributes {
		b, comma = appendString(append(appendString(append(b, comma...), name), ':'), value), ","
	}
	return append(b, '}')
}

// AppendCloudEvent appends e as a CloudEvent in structured mode, whose data is a row of the encoder's fields.
func (enc *Encoder) AppendCloudEvent(b []byte, e *event.Event, data []event.Value) []byte {
	b = AppendAttributes(b, CloudEventAttributes(e))
	b = append(b[:len(b)-1], `,"datacontenttype":"application/json","data":`...)
	return append(enc.AppendJSON(b, data), '}')
}

// takeCloudEvent reads type, id and subject as eventType, externalId and
// referenceValue. An extension is the envelope's key of that name, or else context.
func (r *EnvelopeReader) takeCloudEvent(text string) {
	d, e := &r.body.reader.decoder, &r.envelope
	texts := e.texts()
	var given [specVersionKey + 1]bool
	for name, fromValue := range d.members(text) {
		t, _, _ := d.scanValue(fromValue, 0, 0)
		key := specVersionKey + 1
		if name == "data_base64" {
			key = dataKey
		} else if m := d.root.names.find(cmp.Or(cloudEventKeys[name], name), looseOwnName); m.rank != unmatched {
			key = m.slots[0]
		}
		switch {
		case t.form == formNull || name == "datacontenttype": // A null is an attribute that is not set.
			continue
		case name == restOfContext:
			e.takeRestOfContext(t)
		case key == contextKey || key > specVersionKey:
			e.addContext(name, t)
		case given[key]:
			e.add("the CloudEvent gives %s twice: give it once", envelopeKeys[key])
		case name == "data_base64":
			e.takeBase64(t)
		case key == dataKey:
			e.takeData(t)
		case key < contextKey:
			*texts[key] = e.single(name, t)
		case !strings.HasPrefix(t.text, "1."):
			e.add("the CloudEvent's specversion is %s: send version 1.0", show(t.text, false))
		}
		if key <= specVersionKey {
			given[key] = true
		}
	}
	if e.ExternalID == "" || e.Source == "" {
		e.add("a CloudEvent needs an id and a source")
	}
}

// takeBase64 takes what SDKs send when they are handed JSON as bytes.
func (e *Envelope) takeBase64(t token) {
	data, err := base64.StdEncoding.DecodeString(t.text)
	if err != nil || !json.Valid(data) {
		e.add("the CloudEvent's data_base64 is not JSON in base64: send its data as JSON")
		return
	}
	e.Data = data
}

func (e *Envelope) takeRestOfContext(t token) {
	var rest map[string]string
	if json.Unmarshal([]byte(t.text), &rest) != nil {
		e.add(`the CloudEvent's %s cannot be read: write it as the text of {"Name": "text", …}`, restOfContext)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		e.addContext(name, token{rest[name], formString})
	}
}
