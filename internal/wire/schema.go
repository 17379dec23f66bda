package wire

import "example.com/eddy/event"

// AppendSchema appends what it takes to read rows of s later: its fields' names
// and types, and which are sensitive.
func AppendSchema(b []byte, s event.Schema) []byte {
	b = AppendLen(b, len(s))
	for i := range s {
		f := &s[i]
		b = AppendBool(AppendLen(AppendBytes(b, f.Name), int(f.Type.Kind)), f.Sensitive)
		switch f.Type.Kind {
		case event.KindList:
			b = AppendSchema(b, event.Schema{*f.Type.Item})
		case event.KindObject:
			b = AppendSchema(b, f.Type.Fields)
		}
	}
	return b
}

// Schema reads a schema. Its fields are all optional, and have no rules.
func (r *Reader) Schema() event.Schema {
	s := make(event.Schema, r.enter())
	for i := range s {
		f := &s[i]
		f.Name, f.Type.Kind = string(r.Bytes()), event.Kind(r.Index(int(event.KindObject)+1))
		f.Optional, f.Sensitive = true, r.Bool()
		switch f.Type.Kind {
		case event.KindList:
			f.Type.Item = &append(r.Schema(), event.Field{})[0]
		case event.KindObject:
			f.Type.Fields = r.Schema()
		}
	}
	r.depth--
	return s
}
