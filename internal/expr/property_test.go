package expr_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

// term is an expression with the result that a naive evaluator gives for it.
type term struct {
	source   string
	isInt    bool
	value    *big.Rat // Nil for null.
	overflow bool
}

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// settle rounds as FloatString does, half away from zero, and checks the range.
func (x term) settle() term {
	if x.value != nil {
		x.value = rat(x.value.FloatString(event.DecimalPlaces))
		if x.isInt && !x.value.Num().IsInt64() || new(big.Rat).Abs(x.value).Cmp(rat("1e19")) >= 0 {
			x.value, x.overflow = nil, true
		}
	}
	return x
}

func drawLeaf(t *rapid.T, scope *expr.Scope, env *expr.Env) term {
	v := event.IntValue(rapid.Int64().Draw(t, "int"))
	if rapid.Bool().Draw(t, "decimal") {
		v = decimal(rapid.StringMatching(`-?[0-9]{1,19}\.[0-9]{1,18}`).Draw(t, "digits"))
	}
	x := term{source: fmt.Sprintf("V%d", len(env.Row)), isInt: v.Kind() == event.KindInt, value: rat(v.String())}
	scope.Vars = append(scope.Vars, expr.Var{Name: x.source, Type: kind(v.Kind()), Slot: len(env.Row)})
	switch rapid.IntRange(0, 9).Draw(t, "form") {
	case 4:
		v, x.value = event.Value{}, nil
	case 5, 6, 7:
		if x.source = v.String(); !x.isInt {
			x.source = x.value.FloatString(event.DecimalPlaces)
		}
	}
	env.Row = append(env.Row, v)
	return x
}

func drawTerm(t *rapid.T, scope *expr.Scope, env *expr.Env, depth int) term {
	if depth == 0 {
		return drawLeaf(t, scope, env)
	}
	a, b := drawTerm(t, scope, env, depth-1), drawTerm(t, scope, env, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	form := rapid.SampledFrom([]string{
		"(A + B)", "(A - B)", "(A * B)", "(A / B)", "(A % B)", "(A ?? B)", "min(A, B)", "(abs(A) + 0 * B)",
	}).Draw(t, "operation")
	x := term{
		source: strings.NewReplacer("A", a.source, "B", b.source).Replace(form),
		isInt:  a.isInt && b.isInt && form != "(A / B)", overflow: a.overflow || b.overflow,
	}
	switch r := new(big.Rat); {
	case form == "(A ?? B)" && a.value != nil:
		x.value, x.overflow = a.value, a.overflow
	case form == "(A ?? B)":
		x.value = b.value
	case form == "(abs(A) + 0 * B)" && a.value != nil:
		magnitude := term{isInt: a.isInt, value: r.Abs(a.value)}.settle()
		if x.overflow = x.overflow || magnitude.overflow; b.value != nil {
			x.value = magnitude.value
		}
	case a.value == nil || b.value == nil:
	case form == "(A + B)":
		x.value = r.Add(a.value, b.value)
	case form == "(A - B)":
		x.value = r.Sub(a.value, b.value)
	case form == "(A * B)":
		x.value = r.Mul(a.value, b.value)
	case form == "min(A, B)":
		if x.value = a.value; b.value.Cmp(a.value) < 0 {
			x.value = b.value
		}
	case b.value.Sign() == 0:
	case form == "(A / B)":
		x.value = r.Quo(a.value, b.value)
	default:
		r.Quo(a.value, b.value)
		r.SetInt(new(big.Int).Quo(r.Num(), r.Denom()))
		x.value = r.Sub(a.value, r.Mul(r, b.value))
	}
	return x.settle()
}

func TestArithmeticAgainstRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scope, env := &expr.Scope{}, &expr.Env{}
		want := drawTerm(t, scope, env, rapid.IntRange(1, 3).Draw(t, "depth"))
		other := drawLeaf(t, scope, env)
		e, mistakes := expr.Compile(want.source, scope)
		if e.Broken {
			// Constants that overflow are refused even where ?? would pass them by.
			if !strings.Contains(mistakes[0].Message, "overflow") || !want.overflow && !strings.Contains(want.source, "??") {
				t.Fatalf("%s: %+v", want.source, mistakes)
			}
			return
		}
		got := e.Eval(env)
		if errors.Is(env.Err, event.ErrOverflow) != want.overflow || got.IsNull() != (want.value == nil) ||
			(e.Type.Kind == event.KindInt) != want.isInt || want.value != nil && rat(got.String()).Cmp(want.value) != 0 {
			t.Fatalf("%s over %v: got %s (%v), want %+v", want.source, env.Row, got, env.Err, want)
		}
		if want.value == nil || other.value == nil {
			return
		}
		order := want.value.Cmp(other.value)
		for op, holds := range map[string]bool{"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0, "==": order == 0, "!=": order != 0} {
			if e, _ := expr.Compile(want.source+op+other.source, scope); !e.Eval(env).Equal(event.BoolValue(holds)) {
				t.Fatalf("%s %s %s over %v is not %v", want.source, op, other.source, env.Row, holds)
			}
		}
	})
}

func TestRoundingFloatsAgainstRationals(t *testing.T) {
	scope, env := fixture()
	e := mustCompile(t, `round(Score, Count)`, scope)
	rapid.Check(t, func(t *rapid.T) {
		f, _ := rat(rapid.StringMatching(`-?[0-9]{1,9}\.[0-9]{0,12}5`).Draw(t, "digits")).Float64()
		places := rapid.IntRange(0, 20).Draw(t, "places")
		env.Row[scope.Find("Score").Slot], env.Row[scope.Find("Count").Slot] = event.FloatValue(f), event.IntValue(int64(places))
		want, _ := rat(rat(event.FloatValue(f).String()).FloatString(places)).Float64()
		if got := e.Eval(env).Float(); got != want {
			t.Fatalf("round(%v, %d) is %v, want %v", f, places, got, want)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, source := range append([]string{
		`if(not Maybe or Yes, [Customer], [null]) == [] ?? null`, "`in` not in Codes", `Name matches '\d\u00e9'`,
		`percentile(Gap * -1.5e0, 0.5) where Time - Gap > "2026-01-01"`, `event.context.A + date(event.time, "UTC")`,
		`count(*)`, `max(null, Nobody.Limit) % int(null)`, `Tags contains trim(string(floor(Score)))`,
	}, hotCases...) {
		f.Add(source)
	}
	scope, env := fixture()
	f.Fuzz(func(t *testing.T, source string) {
		e, mistakes := expr.Compile(source, scope)
		a, more := expr.CompileAggregate(source, scope)
		if !strings.Contains(source, "Bad") && (e.Broken != (len(mistakes) > 0) || a.Broken != (len(more) > 0)) {
			t.Fatalf("broken is %v with %+v, and %v with %+v", e.Broken, mistakes, a.Broken, more)
		}
		for _, m := range append(mistakes, more...) {
			if m.Offset < 0 || m.Length < 0 || m.Offset+m.Length > len(source) || m.Message == "" {
				t.Fatalf("%+v", m)
			}
		}
		if v := e.Eval(env); !v.IsNull() && v.Kind() != e.Type.Kind {
			t.Fatalf("the %s gave a %s", e.Type, v.Kind())
		}
	})
}
