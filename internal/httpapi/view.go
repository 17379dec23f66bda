package httpapi

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// secrecy is where a project has sensitive fields. It decides for what cannot be traced to one event's fields.
type secrecy struct {
	anywhere, events, ids, references bool
	// names are those of the events' sensitive fields.
	names map[string]bool
	// words are as [sensitiveWords] gives them.
	words map[string]bool
}

func secrecyOf(e *node.Edition) (s secrecy) {
	s.names, s.words = map[string]bool{}, sensitiveWords(e)
	for _, d := range e.Events() {
		for _, f := range d.Fields {
			if f.Sensitive {
				s.names[strings.ToLower(f.Name)] = true
			}
		}
		s.events = s.events || d.Fields.HasSensitive()
		s.ids, s.references = s.ids || d.Sensitive(d.IDSlot), s.references || d.Sensitive(d.ReferenceSlot)
	}
	s.anywhere = s.events || slices.ContainsFunc(e.Project.Tables, func(t *project.Table) bool { return t.Schema.HasSensitive() })
	return s
}

// A view is what one reader may see.
type view struct {
	api    *API
	masked bool
	// hidesLiterals is for one definition: see [view.within].
	hidesLiterals bool
	// unstored is for a trial, whose ids are not the journal's.
	unstored bool
}

func (x *exchange) view() view { return x.api.viewOf(x.token.Role) }

func (a *API) viewOf(role node.Role) view { return view{api: a, masked: !operators.has(role)} }

// hidesBytes reports whether what was sent may hold a sensitive value.
func (v view) hidesBytes(d *event.Definition) bool {
	if !v.masked {
		return false
	}
	// A field that is declared only today may have been sent all along.
	today := v.api.node.Definition(d.Name)
	return d.Fields.HasSensitive() || today != nil && today.Fields.HasSensitive() || today == nil && v.api.secrecy().events
}

func (v view) hidesID(e *event.Event) bool {
	d := e.Definition
	return v.masked && (d.Sensitive(d.IDSlot) || d.Name == "" && v.api.secrecy().ids)
}

func (v view) hidesReference(e *event.Event) bool {
	return v.masked && (e.SensitiveReference() || e.Definition.Name == "" && v.api.secrecy().references || v.api.secrecy().named(e.Sender().ReferenceKey))
}

// named reports whether an envelope's referenceKey names a sensitive field: a sender
// may say so itself, and an alert may be older than its key's secrecy.
func (s secrecy) named(referenceKey string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(referenceKey), ","), func(name string) bool { return s.names[name] })
}

func (v view) event(e *event.Event) *event.Event {
	if !v.masked {
		return e
	}
	masked := e.Masked()
	if v.hidesID(e) && e.ExternalID() != "" {
		masked.Header.ExternalID = event.Mask
	}
	if v.hidesReference(e) && e.ReferenceValue() != "" {
		masked.Header.Reference = event.StringValue(event.Mask)
	}
	if cause, is := e.Sender().Context[event.Unreadable]; is && v.hidesBytes(e.Definition) {
		masked.Header.Context = maps.Clone(masked.Header.Context)
		masked.Header.Context[event.Unreadable] = maskValues(cause)
	}
	return masked
}

// quoted is how messages repeat a value. A message that was cut short may end inside one.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:"|\\?$)`)

func maskValues(message string) string {
	return quoted.ReplaceAllLiteralString(message, `"`+event.Mask+`"`)
}

// messages repeat no sensitive field, but may repeat its value from a column that it has slipped into.
func (v view) messages(s *node.Stored) []string {
	if len(s.Messages) > 0 && v.hidesBytes(s.Definition) {
		return each(s.Messages, maskValues)
	}
	return s.Messages
}

// ownError is the text of an error in a strategy.
func (v view) ownError(text string) string {
	if v.masked && v.api.secrecy().anywhere {
		return maskValues(text)
	}
	return text
}

// outsideError is the text of an error in a delivery, into which a handler or a receiver may have put anything.
func (v view) outsideError(text string) string {
	if v.masked && v.api.secrecy().anywhere && text != "" {
		return event.Mask
	}
	return text
}
