package project

import (
	"slices"

	"github.com/go-faster/jx"

	"example.com/eddy/event"
)

// Data is YAML that a schema types later: a map, a list, a scalar as written, or null.
type Data struct {
	Kind   event.Kind // KindObject, KindList, KindString or KindNull.
	Text   string
	Quoted bool
	Keys   []Text // Of a map, beside Items.
	Items  []Data
	Pos    Pos
}

// JSON returns d with every scalar as a JSON string, which a decoder types by where it stands. Null stays null.
func (d Data) JSON() []byte {
	var e jx.Encoder
	d.encode(&e)
	return e.Bytes()
}

// Without returns a map less one of its keys.
func (d Data) Without(key string) Data {
	if i := slices.IndexFunc(d.Keys, func(t Text) bool { return t.Value == key }); i >= 0 {
		d.Keys, d.Items = slices.Delete(slices.Clone(d.Keys), i, i+1), slices.Delete(slices.Clone(d.Items), i, i+1)
	}
	return d
}

func (d Data) encode(e *jx.Encoder) {
	switch d.Kind {
	case event.KindObject:
		e.ObjStart()
		for i, item := range d.Items {
			e.FieldStart(d.Keys[i].Value)
			item.encode(e)
		}
		e.ObjEnd()
	case event.KindList:
		e.ArrStart()
		for _, item := range d.Items {
			item.encode(e)
		}
		e.ArrEnd()
	case event.KindString:
		e.Str(d.Text)
	default:
		e.Null()
	}
}
