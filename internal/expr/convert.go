package expr

import (
	"errors"
	"slices"

	"example.com/eddy/event"
)

var errNotWhole = errors.New("it is not a whole number: use round, floor or ceil first")

// Convert returns e as a value of that type, if that is safe: null to anything,
// an int to a decimal, either to a float, lists item by item, and objects by
// field name. A field that e lacks is null if it is optional, and one that to
// lacks is left out. A decimal converts to an int too, and fails when evaluated
// if it is not whole. A broken expression converts to anything. If ok is false,
// the result is broken.
func Convert(e *Expr, to event.Type) (converted *Expr, ok bool) {
	if e.Broken || e.Type.Equal(to) {
		return e, true
	}
	op, ok := conversion(e.Type, to)
	switch {
	case !ok:
		return broken(), false
	case op == nil:
		return derive(e.source, to, e.Eval, e), true
	}
	return unary(e.source, to, e, op), true
}

// as converts e to a type that is known to hold it.
func as(e *Expr, to event.Type) *Expr {
	converted, _ := Convert(e, to)
	return converted
}

// conversion returns nil where values need no change.
func conversion(from, to event.Type) (op unaryOp, ok bool) {
	if from.Kind == event.KindNull || from.Equal(to) {
		return nil, true
	}
	switch [2]event.Kind{from.Kind, to.Kind} {
	case [2]event.Kind{event.KindInt, event.KindDecimal}:
		return intToDecimal, true
	case [2]event.Kind{event.KindInt, event.KindFloat}:
		return intToFloat, true
	case [2]event.Kind{event.KindDecimal, event.KindFloat}:
		return decimalToFloat, true
	case [2]event.Kind{event.KindDecimal, event.KindInt}:
		return decimalToInt, true
	case [2]event.Kind{event.KindList, event.KindList}:
		return listConversion(from.Item.Type, to.Item.Type)
	case [2]event.Kind{event.KindObject, event.KindObject}:
		return objectConversion(from.Fields, to.Fields)
	}
	return nil, false
}

func (op unaryOp) convert(v event.Value) (event.Value, error) {
	if op == nil || v.IsNull() {
		return v, nil
	}
	return op(v)
}

func intToDecimal(x event.Value) (event.Value, error) {
	return event.DecimalValue(event.DecimalFromInt(x.Int())), nil
}

func intToFloat(x event.Value) (event.Value, error) { return event.FloatValue(float64(x.Int())), nil }

func decimalToFloat(x event.Value) (event.Value, error) {
	return event.FloatValue(x.Decimal().Float()), nil
}

func decimalToInt(x event.Value) (event.Value, error) {
	n, ok := x.Decimal().Int()
	if !ok {
		if floor, _ := x.Decimal().Floor(); floor != x.Decimal() {
			return event.Value{}, errNotWhole
		}
	}
	return intResult(n, ok)
}

func listConversion(from, to event.Type) (unaryOp, bool) {
	op, ok := conversion(from, to)
	if op == nil {
		return nil, ok
	}
	return func(x event.Value) (_ event.Value, err error) {
		items := make([]event.Value, len(x.Items()))
		for i, item := range x.Items() {
			if items[i], err = op.convert(item); err != nil {
				return event.Value{}, err
			}
		}
		return event.ListValue(items), nil
	}, true
}

func objectConversion(from, to event.Schema) (unaryOp, bool) {
	slots, ops := make([]int, len(to)), make([]unaryOp, len(to))
	for i, field := range to {
		ok := field.Optional
		if slots[i] = from.Index(field.Name); slots[i] >= 0 {
			ops[i], ok = conversion(from[slots[i]].Type, field.Type)
		}
		if !ok {
			return nil, false
		}
	}
	return func(x event.Value) (_ event.Value, err error) {
		have, fields := x.Items(), make([]event.Value, len(slots))
		for i, slot := range slots {
			if slot < 0 || slot >= len(have) {
				continue
			}
			if fields[i], err = ops[i].convert(have[slot]); err != nil {
				return event.Value{}, err
			}
		}
		return event.ObjectValue(fields), nil
	}, true
}

// Common returns the type that holds values of both a and b: the wider of two
// numbers, and for objects the fields of both, optional where one lacks them.
// Both always [Convert] to it.
func Common(a, b event.Type) (common event.Type, ok bool) {
	switch {
	case a.Kind == event.KindNull:
		return b, true
	case b.Kind == event.KindNull:
		return a, true
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return typeOf(max(a.Kind, b.Kind)), true
	case a.Kind != b.Kind:
		return event.Type{}, false
	case a.Kind == event.KindList:
		item, ok := commonField(*a.Item, *b.Item)
		return event.Type{Kind: event.KindList, Item: &item}, ok
	case a.Kind == event.KindObject:
		return commonObject(a.Fields, b.Fields)
	}
	return a, true
}

// commonField keeps no rules for input: a value from one side need not meet the other's.
func commonField(a, b event.Field) (event.Field, bool) {
	t, ok := Common(a.Type, b.Type)
	return event.Field{
		Name: a.Name, Label: a.Label, Type: t,
		Optional: a.Optional || b.Optional, Sensitive: a.Sensitive || b.Sensitive,
	}, ok
}

func commonObject(a, b event.Schema) (event.Type, bool) {
	var fields event.Schema
	for _, field := range slices.Concat(a, b) {
		if fields.Index(field.Name) >= 0 {
			continue
		}
		other := event.Field{Optional: true}
		if i := b.Index(field.Name); i >= 0 && a.Index(field.Name) >= 0 {
			other = b[i]
		}
		merged, ok := commonField(field, other)
		if !ok {
			return event.Type{}, false
		}
		fields = append(fields, merged)
	}
	return event.ObjectOf(fields), true
}
