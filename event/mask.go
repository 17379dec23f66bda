package event

import "slices"

// Mask stands in for a sensitive value.
const Mask = "***"

// Unreadable is the name in an event's context under which a client says why it could not read the row. That may quote a value.
const Unreadable = "unreadable"

// Sensitive reports whether the field in a slot, which may be [NoSlot], is sensitive.
func (d *Definition) Sensitive(slot int) bool { return slot != NoSlot && d.Fields[slot].Sensitive }

// HasSensitive reports whether any field is sensitive, at any depth.
func (s Schema) HasSensitive() bool { return slices.ContainsFunc(s, Field.HasSensitive) }

// HasSensitive reports whether f or anything in it is sensitive.
func (f Field) HasSensitive() bool {
	return f.Sensitive || f.Type.Fields.HasSensitive() || f.Type.Item != nil && f.Type.Item.HasSensitive()
}

// Masked returns a copy of row with [Mask], a string, in place of every sensitive value.
func (s Schema) Masked(row []Value) []Value {
	masked := slices.Clone(row)
	for i := range masked {
		masked[i] = s[i].masked(row[i])
	}
	return masked
}

func (f Field) masked(v Value) Value {
	switch {
	case v.IsNull() || !f.HasSensitive():
		return v
	case f.Sensitive:
		return StringValue(Mask)
	case f.Type.Kind == KindObject:
		return ObjectValue(f.Type.Fields.Masked(v.Items()))
	}
	items := slices.Clone(v.Items())
	for i := range items {
		items[i] = f.Type.Item.masked(items[i])
	}
	return ListValue(items)
}

// SensitiveReference reports whether e's reference is, or stands for, a sensitive field.
func (e *Event) SensitiveReference() bool {
	return e.Sender().SensitiveReference || e.Definition.Sensitive(e.Definition.ReferenceSlot)
}

// Masked returns a copy of e for those who may not see sensitive values, in its data or its envelope.
func (e *Event) Masked() *Event {
	masked, header := *e, *e.Sender()
	masked.Header, masked.Data = &header, e.Definition.Fields.Masked(e.Data)
	if e.Definition.Sensitive(e.Definition.IDSlot) && e.ExternalID() != "" {
		header.ExternalID = Mask
	}
	if e.Definition.Sensitive(e.Definition.TimeSlot) { // It was stored before the field became sensitive.
		masked.Time = e.Arrival
	}
	if e.SensitiveReference() && e.ReferenceValue() != "" {
		header.Reference = StringValue(Mask)
	}
	return &masked
}
