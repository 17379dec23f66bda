package expr_test

import (
	"math"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

func kind(k event.Kind) event.Type { return event.Type{Kind: k} }

func decimal(text string) event.Value {
	d, err := event.ParseDecimal(text)
	if err != nil {
		panic(err)
	}
	return event.DecimalValue(d)
}

// fixture returns the row of docs/expressions.md, with more fields for the edges.
func fixture() (*expr.Scope, *expr.Env) {
	now := event.Time(time.Date(2026, 3, 4, 23, 30, 0, 0, time.UTC).UnixNano())
	scope, env := &expr.Scope{}, &expr.Env{Time: now, Event: &event.Event{
		Definition: &event.Definition{Name: "Payment", Type: "PAY", IDSlot: event.NoSlot, ReferenceSlot: event.NoSlot},
		Header:     &event.Header{Source: "atm", Context: map[string]string{"Priority": "high", "X-Id": "9"}},
		ID:         42, Arrival: now.Add(time.Second),
	}}
	typed := func(name string, t event.Type, v event.Value) {
		field := event.Field{Name: name, Type: t, Sensitive: name == "Pan"}
		scope.Vars = append(scope.Vars, expr.Var{Field: field, Slot: len(env.Row), Broken: name == "Bad"})
		env.Row = append(env.Row, v)
	}
	add := func(name string, v event.Value) { typed(name, kind(v.Kind()), v) }
	text, null := event.StringValue, event.Value{}
	customer := event.ObjectOf(event.Schema{
		{Name: "Limit", Type: kind(event.KindInt)},
		{Name: "Tax", Type: kind(event.KindString), Sensitive: true},
	})
	add("Amount", decimal("120.5"))
	add("Count", event.IntValue(7))
	add("Score", event.FloatValue(0.25))
	add("Name", text("Café"))
	add("Time", event.TimeValue(now))
	add("Gap", event.DurationValue(90*time.Second))
	add("Yes", event.BoolValue(true))
	add("Most", event.IntValue(math.MaxInt64))
	add("Least", event.IntValue(math.MinInt64))
	add("Mean7", decimal("131.428571428571428571"))
	add("Mean31", decimal("101.935483870967741935"))
	add("Zone", text("Asia/Tokyo"))
	add("Pan", text("secret"))
	add("in", event.IntValue(1))
	add("Größe", event.IntValue(2))
	add("Bad", null)
	typed("Country", kind(event.KindString), null)
	typed("Maybe", kind(event.KindBool), null)
	typed("Missing", kind(event.KindInt), null)
	typed("Tags", event.ListOf(kind(event.KindString)), event.ListValue([]event.Value{text("new"), text("vip")}))
	typed("Codes", event.ListOf(kind(event.KindInt)), event.ListValue([]event.Value{null, event.IntValue(7)}))
	typed("Customer", customer, event.ObjectValue([]event.Value{event.IntValue(1000), text("secret")}))
	typed("Nobody", customer, null)
	return scope, env
}

func mustCompile(t testing.TB, source string, scope *expr.Scope) *expr.Expr {
	t.Helper()
	e, mistakes := expr.Compile(source, scope)
	if len(mistakes) > 0 || e.Broken {
		t.Fatalf("%s: %+v", source, mistakes)
	}
	return e
}
