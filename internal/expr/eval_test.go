package expr_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

func TestResults(t *testing.T) {
	for _, c := range [][3]string{
		{`1 + Count * 3 - Count % 4`, "int", "19"},
		{`10 - 3 - 2`, "int", "5"},
		{`Count -1`, "int", "6"},
		{`- -Count`, "int", "7"},
		{`-9223372036854775808`, "int", "-9223372036854775808"},
		{`9223372036854775808`, "decimal", "9223372036854775808"},
		{`Least / -1`, "decimal", "9223372036854775808"},
		{`Least % -1`, "int", "0"},
		{`1.5e-3 + .5`, "decimal", "0.5015"},
		{`Score + 1`, "float", "1.25"},
		{`Score / 0`, "float", "null"},
		{`Score % 0`, "float", "null"},
		{`Most > 9223372036854775806.5`, "bool", "true"},
		{`Count == 7.0`, "bool", "true"},
		{`Score == 0.25`, "bool", "true"},
		{`Missing ?? 1 + 2`, "int", "3"},
		{`Count ?? 0 > 5`, "bool", "true"},
		{`Count ?? 0.5`, "decimal", "7"},
		{`not Missing > 5`, "bool", "null"},
		{`not Count == 8 and Yes`, "bool", "true"},
		{`Yes or Yes and false`, "bool", "true"},
		{`Maybe and false`, "bool", "false"},
		{`Maybe and Yes`, "bool", "null"},
		{`Maybe or false`, "bool", "null"},
		{`false or Maybe`, "bool", "null"},
		{`Maybe or Yes`, "bool", "true"},
		{`Nobody == null`, "bool", "true"},
		{`Nobody.Limit`, "int", "null"},
		{`Customer == Customer`, "bool", "true"},
		{`Count + null`, "int", "null"},
		{`if(Maybe, 1, 2.5)`, "decimal", "2.5"},
		{`if(Yes, 1, Most + 1)`, "int", "1"},
		{`Yes or Most + 1 > 0`, "bool", "true"},
		{`not Yes and Most + 1 > 0`, "bool", "false"},
		{`Count ?? Most + 1`, "int", "7"},
		{`Count in [9, 7.0, 1]`, "bool", "true"},
		{`Count in [Missing, Count]`, "bool", "true"},
		{`Name in ["a", "Café"] and Name not in ["café", ""]`, "bool", "true"},
		{`Count not in []`, "bool", "true"},
		{`7.0 in Codes`, "bool", "true"},
		{`Codes contains 7.5`, "bool", "false"},
		{`Missing in Codes`, "bool", "null"},
		{`Name in (Tags ?? [])`, "bool", "false"},
		{`Time in ["2026-03-05 00:30:00+01:00"]`, "bool", "true"},
		{`[Count, 0.5, null]`, "list of decimal", "[7, 0.5, null]"},
		{`Codes == [null, 7.0]`, "bool", "true"},
		{`Name endsWith 'é' and Name < "a"`, "bool", "true"},
		{`'it\'s \u00e9\t\d\\'`, "string", "it's é\t\\d\\"},
		{`"a1" matches "\bA?a\\d\b"`, "bool", "true"},
		{"`in` + Größe", "int", "3"},
		{`round(-2.5)`, "decimal", "-3"},
		{`round(-15, -1)`, "int", "-20"},
		{`round(float(2.675), 2)`, "float", "2.68"},
		{`round(-Score, 1)`, "float", "-0.3"},
		{`round(Score * 2)`, "float", "1"},
		{`round(Score, Most) + round(Score, Least)`, "float", "0.25"},
		{`round(Amount, Missing)`, "decimal", "null"},
		{`floor(-Score) + ceil(Score) + abs(-Score)`, "float", "0.25"},
		{`max(Missing, 1) ?? min(1, Missing, 0)`, "int", "null"},
		{`max(Time, "2027-01-01")`, "time", "2027-01-01T00:00:00Z"},
		{`len(Tags) + len("") + len([])`, "int", "2"},
		{`decimal(Score / 3)`, "decimal", "0.08333333333333333"},
		{`decimal(float("1.5e-18"))`, "decimal", "0.000000000000000002"},
		{`int(" 12.0 ") + int(Score * 4)`, "int", "13"},
		{`abs(-Gap) / 4`, "duration", "22s500ms"},
		{`Gap / 0`, "duration", "null"},
		{`Gap % duration("1m")`, "duration", "30s"},
		{`Gap + Time - Gap * 2`, "time", "2026-03-04T23:28:30Z"},
		{`hour(Time, Zone)`, "int", "8"},
		{`hour(Time, Country)`, "int", "null"},
		{`weekday("2026-03-08")`, "int", "7"},
		{`round(distanceKm(0, 0, 0, 180))`, "float", "20015"},
		{`distanceKm(Missing, 0, 0, 0)`, "float", "null"},
		{`event.name + event.id + event.type + event.source`, "string", "Payment42PAYatm"},
		{`event.subtype ?? event.externalId ?? event.context.Other`, "string", "null"},
		{"event.context.Priority + event.context.`X-Id`", "string", "high9"},
		{`event.arrival - event.time`, "duration", "1s"},
	} {
		scope, env := fixture()
		e := mustCompile(t, c[0], scope)
		if got := [3]string{c[0], e.Type.String(), e.Eval(env).String()}; got != c || env.Err != nil {
			t.Errorf("got %q (%v), want %q", got, env.Err, c)
		}
	}
}

func TestFailures(t *testing.T) {
	for source, overflow := range map[string]bool{
		`Most + 1`: true, `Least - 1`: true, `Least * -1`: true, `-Least`: true, `abs(Least)`: true,
		`round(Most, -1)`: true, `Most / 0.5`: true, `int(Least / -1)`: true, `int(Score * 4 * Most)`: true,
		`Score * float("1e308") * 8`: true, `decimal(Score * Most * 8)`: true, `Gap * Most`: true,
		`Time + Gap * 90000000`: true, `Time - time("1700-01-01")`: true, `Name + Name`: true,
		`int(Amount)`: false, `int(Score)`: false, `decimal(Pan)`: false, `float(Pan)`: false, `time(Pan)`: false,
		`duration("1" + Pan)`: false, `hour(Time, Pan)`: false, `distanceKm(Amount, 0, 0, 0)`: false,
	} {
		scope, env := fixture()
		env.Row[scope.Find("Name").Slot] = event.StringValue(strings.Repeat("x", expr.MaxStringBytes/2+1))
		v := mustCompile(t, "if(Yes, "+source+", null)", scope).Eval(env)
		if env.Err == nil || !v.IsNull() || errors.Is(env.Err, event.ErrOverflow) != overflow ||
			!strings.HasPrefix(env.Err.Error(), source+": ") || strings.Contains(env.Err.Error(), "secret") {
			t.Errorf("%s: got error %v", source, env.Err)
		}
	}
}

func TestFirstFailureStays(t *testing.T) {
	scope, env := fixture()
	mustCompile(t, `(Most + 1) ?? (Least - 1)`, scope).Eval(env)
	if env.Err == nil || !strings.Contains(env.Err.Error(), "Most + 1") {
		t.Errorf("got %v", env.Err)
	}
}

func TestWhatAnExpressionReads(t *testing.T) {
	scope, _ := fixture()
	scope.SensitiveID = true
	if e := mustCompile(t, `(Count)`, scope); e.Slot != 1 || !slices.Equal(e.Reads, []int{1}) {
		t.Errorf("a field: %+v", e)
	}
	if e := mustCompile(t, `Score + Amount + Score > hour(event.time)`, scope); e.Slot != event.NoSlot || e.ReadsEvent || !slices.Equal(e.Reads, []int{0, 2}) {
		t.Errorf("a sum: %+v", e)
	}
	if e := mustCompile(t, `len(event.name)`, scope); !e.ReadsEvent {
		t.Errorf("the envelope: %+v", e)
	}
	for source, want := range map[string]bool{
		`Pan`: true, `len(Pan) > 3`: true, `Customer`: true, `Customer.Tax`: true, `[Customer]`: true,
		`(Nobody ?? Customer).Tax`: true, `event.externalId`: true, `Customer.Limit`: false, `event.name`: false,
	} {
		if got := mustCompile(t, source, scope).Sensitive; got != want {
			t.Errorf("%s: sensitive is %v", source, got)
		}
	}
}

func TestConvertAndCommon(t *testing.T) {
	scope, env := fixture()
	whole, exact, text := kind(event.KindInt), kind(event.KindDecimal), kind(event.KindString)
	limit := event.Field{Name: "Limit", Type: exact}
	for _, c := range []struct {
		source string
		to     event.Type
		want   string
	}{
		{`Count`, exact, "7"},
		{`Amount`, kind(event.KindFloat), "120.5"},
		{`Amount * 2`, whole, "241"},
		{`Amount`, whole, "fails"},
		{`2.5`, whole, "fails"},
		{`[Amount]`, event.ListOf(whole), "fails"},
		{`null`, text, "null"},
		{`[]`, event.ListOf(text), "[]"},
		{`Codes`, event.ListOf(exact), "[null, 7]"},
		{`Score`, exact, "refused"},
		{`Count`, text, "refused"},
		{`Tags`, event.ListOf(whole), "refused"},
		{`Customer`, event.ObjectOf(event.Schema{{Name: "New", Type: text, Optional: true}, limit}), "[null, 1000]"},
		{`Customer`, event.ObjectOf(event.Schema{{Name: "New", Type: text}, limit}), "refused"},
	} {
		env.Err = nil
		e, ok := expr.Convert(mustCompile(t, c.source, scope), c.to)
		got := e.Eval(env).String()
		switch {
		case !ok:
			got = "refused"
		case env.Err != nil:
			got = "fails"
		}
		if got != c.want || ok && !e.Type.Equal(c.to) {
			t.Errorf("%s to %s: got the %s %s, want %s", c.source, c.to, e.Type, got, c.want)
		}
	}
	common, ok := expr.Common(event.ObjectOf(event.Schema{limit}), scope.Find("Customer").Type)
	if f := common.Fields; !ok || len(f) != 2 || !f[0].Type.Equal(exact) || f[0].Optional || !f[1].Optional || !f[1].Sensitive {
		t.Errorf("common object: %+v", common)
	}
}

func TestDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	var wanted []string
	for _, f := range slices.Concat(expr.Functions(), expr.Aggregates()) {
		wanted = append(wanted, "| `"+f.Signature+"` | "+f.Description+" |")
	}
	for _, name := range expr.EnvelopeNames() {
		wanted = append(wanted, "`event."+name)
	}
	for _, text := range wanted {
		if !strings.Contains(string(page), text) {
			t.Errorf("the page lacks %s", text)
		}
	}
	examples := regexp.MustCompile("(?m)\\| `([^`]+)` \\| `([^`]+)` \\|$").FindAllStringSubmatch(string(page), -1)
	if len(examples) <= len(expr.Functions()) {
		t.Fatalf("found only %d examples", len(examples))
	}
	for _, example := range examples {
		scope, env := fixture()
		if got := mustCompile(t, example[1], scope).Eval(env).String(); got != example[2] || env.Err != nil {
			t.Errorf("%s: got %s (%v), want %s", example[1], got, env.Err, example[2])
		}
	}
}

var hotCases = []string{
	`(Mean7 - Mean31) / Mean31`, `Amount > 0.15`, `Name in ["a", "b"]`, `Count * 2 + 1 > Amount and Name == "x"`,
	`Mean7 * Score`, `round(Score, 1)`, `decimal(Score)`, `Amount in [Count, 1]`, `hour(Time, Zone)`,
	`Most / 3.000000000000000001 * Score`, `Amount % 50`,
}

func TestNumbersAllocateNothing(t *testing.T) {
	scope, env := fixture()
	for _, source := range hotCases {
		e := mustCompile(t, source, scope)
		if n := testing.AllocsPerRun(10, func() { e.Eval(env) }); n > 0 {
			t.Errorf("%s: %v allocations", source, n)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	scope, env := fixture()
	for _, source := range hotCases {
		e := mustCompile(b, source, scope)
		b.Run(source, func(b *testing.B) {
			for b.Loop() {
				e.Eval(env)
			}
		})
	}
}
