package httpapi

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/eddy/internal/codec"
)

// isBinaryCloudEvent reports whether a request's body is only the data of a CloudEvent.
func isBinaryCloudEvent(header http.Header) bool {
	return header["Ce-Specversion"] != nil && !codec.IsStructured(header.Get("Content-Type"))
}

// cloudEventAttributes returns the ce- headers of a CloudEvent in binary mode as its JSON.
func cloudEventAttributes(header http.Header) (attributes []byte, err error) {
	attributes = codec.AppendAttributes(nil, func(yield func(name, value string) bool) {
		for _, name := range slices.Sorted(maps.Keys(header)) {
			attribute, is := strings.CutPrefix(name, "Ce-")
			if !is {
				continue
			}
			value := attributeValue(header.Get(name))
			if len(header[name]) > 1 || !utf8.ValidString(value) {
				err = fmt.Errorf("the header %s cannot be read: give it once, as percent-encoded UTF-8", name)
			}
			if !yield(strings.ToLower(attribute), value) {
				return
			}
		}
	})
	return attributes, err
}

var (
	quotedString = regexp.MustCompile(`^"(?:[^"\\]|\\.)*"$`)
	quotedPair   = regexp.MustCompile(`\\(.)`)
)

// attributeValue undoes HTTP's quoting and then percent-encoding. The official Go SDK
// encodes nothing, so a value that cannot have been encoded, such as "5%", stays as it is.
func attributeValue(text string) string {
	if quotedString.MatchString(text) {
		text = quotedPair.ReplaceAllString(text[1:len(text)-1], "$1")
	}
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
