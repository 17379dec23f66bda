// Package stream is what a server tells its senders about an event, so that they
// can read a file as the server would. It imports none of the server's code.
package stream

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// Stream describes the payloads of one event.
type Stream struct {
	Name      string  `json:"name"`
	Type      string  `json:"type"`
	Subtype   string  `json:"subtype,omitempty"`
	ID        string  `json:"id,omitempty" doc:"The field that fills externalId."`
	Time      string  `json:"time,omitempty" doc:"The field that fills time."`
	Reference string  `json:"reference,omitempty" doc:"The field that fills referenceValue."`
	Zone      string  `json:"zone" doc:"The IANA zone of times written without an offset."`
	Internal  bool    `json:"internal" doc:"A strategy or an agent of the project makes it."`
	CSV       CSV     `json:"csv"`
	Fields    []Field `json:"fields"`
}

// CSV is what a CSV file cannot say for itself.
type CSV struct {
	Encoding  string `json:"encoding,omitempty"`
	Delimiter string `json:"delimiter,omitempty"`
	Decimal   string `json:"decimal,omitempty"`
	Header    bool   `json:"header"`
	Sheet     string `json:"sheet,omitempty"`
}

// Field is a field without its rules, of which the server stays the only judge.
type Field struct {
	Name         string   `json:"name,omitempty" doc:"The items of a list have none."`
	Type         string   `json:"type" enum:"string,int,decimal,float,bool,time,duration,list,object,null"`
	Values       []string `json:"values,omitempty" doc:"All that it may be, to offer in a form."`
	Default      string   `json:"default,omitempty" doc:"To show in a form. A sensitive field gives neither this nor its values."`
	Optional     bool     `json:"optional" doc:"It may be left out, as it may if it has a default."`
	Sensitive    bool     `json:"sensitive"`
	Format       string   `json:"format,omitempty"`
	TimeOfDay    string   `json:"timeOfDay,omitempty"`
	Column       string   `json:"column,omitempty"`
	ColumnNumber int      `json:"columnNumber,omitempty"`
	Items        *Field   `json:"items,omitempty"`
	Fields       []Field  `json:"fields,omitempty"`
}

// Of describes an event.
func Of(d *event.Definition, dialect codec.Dialect, internal bool) Stream {
	name := func(slot int) string {
		if slot == event.NoSlot {
			return ""
		}
		return d.Fields[slot].Name
	}
	return Stream{
		Name: d.Name, Type: d.Type, Subtype: d.Subtype, ID: name(d.IDSlot), Time: name(d.TimeSlot), Reference: name(d.ReferenceSlot),
		Zone: d.Zone.String(), Internal: internal, Fields: FieldsOf(d.Payload()),
		CSV: CSV{dialect.Encoding, dialect.Delimiter, dialect.Decimal, !dialect.NoHeader, dialect.Sheet},
	}
}

// FieldsOf describes the fields of a schema.
func FieldsOf(schema event.Schema) []Field {
	fields := make([]Field, len(schema))
	for i := range schema {
		fields[i] = fieldOf(&schema[i])
	}
	return fields
}

func fieldOf(f *event.Field) Field {
	field := Field{
		Name: f.Name, Type: f.Type.Kind.String(), Optional: f.Optional || !f.Default.IsNull(), Sensitive: f.Sensitive,
		Format: f.Format, TimeOfDay: f.TimeOfDay, Column: f.Column, ColumnNumber: f.ColumnNumber, Fields: FieldsOf(f.Type.Fields),
	}
	if !f.Sensitive {
		for _, v := range f.Values {
			field.Values = append(field.Values, v.String())
		}
		if !f.Default.IsNull() {
			field.Default = f.Default.String()
		}
	}
	if f.Type.Item != nil {
		field.Items = new(fieldOf(f.Type.Item))
	}
	return field
}

// Schema returns the payload's fields, without their defaults and rules.
func (s Stream) Schema() event.Schema { return schemaOf(s.Fields) }

func schemaOf(fields []Field) (schema event.Schema) {
	for i := range fields {
		schema = append(schema, fields[i].field())
	}
	return schema
}

func (f *Field) field() event.Field {
	field := event.Field{
		Name: f.Name, Type: event.Type{Kind: event.KindNamed(f.Type), Fields: schemaOf(f.Fields)},
		Optional: f.Optional, Sensitive: f.Sensitive, Format: f.Format, TimeOfDay: f.TimeOfDay, Column: f.Column, ColumnNumber: f.ColumnNumber,
	}
	if f.Items != nil {
		field.Type.Item = new(f.Items.field())
	}
	return field
}

// Dialect returns how the event's CSV files are written.
func (s Stream) Dialect() codec.Dialect {
	return codec.Dialect{Encoding: s.CSV.Encoding, Delimiter: s.CSV.Delimiter, Decimal: s.CSV.Decimal, NoHeader: !s.CSV.Header, Sheet: s.CSV.Sheet}
}
