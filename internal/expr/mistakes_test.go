package expr_test

import (
	"strings"
	"testing"

	"example.com/eddy/internal/expr"
)

// checkMistake wants one mistake, at the text c[1], whose message and fix hold c[2].
func checkMistake(t *testing.T, c [3]string, broken bool, mistakes []expr.Mistake) {
	t.Helper()
	if !broken || len(mistakes) != 1 {
		t.Errorf("%.60s: broken is %v, with %+v", c[0], broken, mistakes)
		return
	}
	m := mistakes[0]
	at, said := c[0][m.Offset:m.Offset+m.Length], m.Message+"; "+m.Fix
	if at != c[1] || !strings.Contains(said, c[2]) {
		t.Errorf("%.60s: got %q at %q, want %q at %q", c[0], said, at, c[2], c[1])
	}
}

func TestMistakes(t *testing.T) {
	scope, _ := fixture()
	for _, c := range [][3]string{
		{``, ``, "empty"},
		{`Count = 1`, `=`, "write =="},
		{`=Count`, `=`, "leave out the ="},
		{`Count <> 1`, `<>`, "write !="},
		{`Yes && Yes`, `&&`, "write and"},
		{`Yes || Yes`, `||`, "write or"},
		{`!Yes`, `!`, "write not"},
		{`Yes AND Yes`, `AND`, "write and"},
		{`(Yes Or Yes)`, `Or`, "write or"},
		{`NOT Yes`, `NOT`, "write not"},
		{`Name not IN ["a"]`, `IN`, "write in"},
		{`Name is not null`, `is`, "!= null"},
		{`Name == NULL`, `NULL`, "write null"},
		{`Name LIKE 'a%'`, `LIKE`, "startsWith"},
		{`Count between 1 and 2`, `between`, ">= Low"},
		{`Name in ('a', 'b')`, `(`, "square brackets"},
		{`Name not contains "a"`, `not`, "not (A contains B)"},
		{`1 < Count <= 9`, `<=`, "A < B and B < C"},
		{`Count // 2`, `//`, "floor(A / B)"},
		{`Gap > 7d`, `7d`, `duration("7d")`},
		{`Gap > 7 days`, `7 days`, `duration("7 days")`},
		{`Gap > "7d"`, `"7d"`, `duration("7d")`},
		{`Time - "7d"`, `Time - "7d"`, `duration("7d")`},
		{`Gap > 60`, `60`, `60 * duration("1s")`},
		{`Amount > 15%`, ``, "0.15"},
		{`Amount in [1,000]`, `000`, "no separator"},
		{`Time > 2026-03-04`, `03`, "dates in quotes"},
		{`1e30`, `1e30`, `float("1e30")`},
		{`1_000`, `1_000`, "not a number"},
		{`Yes ? 1 : 2`, `?`, "if(condition"},
		{`CASE WHEN Yes THEN 1 END`, `CASE`, "if(condition"},
		{`Name == “a”`, `“`, "straight quotes"},
		{`Name == 'it''s'`, `'s'`, `\'`},
		{`Name == "a`, `"a`, "never closed"},
		{`abs(Count`, `(`, "never closed"},
		{`Name.length()`, `length`, "no methods"},
		{`Tags.size`, `size`, "len(Tags)"},
		{`Tags[0]`, `[`, "indexed"},
		{`contains(Name, "a")`, `contains`, "A contains B"},
		{`in > 1`, `in`, "backquotes"},
		{`Yes == not Yes`, `not`, "parentheses"},
		{`amount > 1`, `amount`, "case-sensitive; did you mean Amount?"},
		{`Customer.Limt`, `Limt`, "did you mean Limit?"},
		{`Country == US`, `US`, `"US" in quotes`},
		{`event.externalID`, `externalID`, "did you mean externalId?"},
		{`event.Amount`, `Amount`, "Amount alone"},
		{`Name == 5`, `5`, `Name is a string and 5 is an int; write "5" in quotes`},
		{`Amount > "5"`, `"5"`, "write 5 without quotes"},
		{`Name < Amount`, `Amount`, "decimal(Name)"},
		{`Name + Count`, `Name + Count`, "string(Count)"},
		{`Yes == 1`, `1`, "true or false"},
		{`Yes < Yes`, `Yes`, "but Yes is a bool"},
		{`Count and Yes`, `Count`, "Count > 0"},
		{`Time > "03/04/2026"`, `"03/04/2026"`, "cannot be read as a time"},
		{`Name in "abc"`, `"abc"`, `"abc" contains Name`},
		{`Name in ["a", null]`, `null`, "Name == null"},
		{`Count in Tags`, `Count`, "string(Count)"},
		{`if(Yes, 1, "a")`, `"a"`, "one type"},
		{`IF(Yes, 1, 2)`, `IF`, "did you mean if?"},
		{`coalesce(Name, "")`, `coalesce`, "A ?? B"},
		{`round()`, `round()`, "1 or 2 arguments, not 0"},
		{`Name matches "(?=a)"`, `"(?=a)"`, "RE2"},
		{`Name matches Name`, `Name`, "in quotes"},
		{`hour(Time, "Local")`, `"Local"`, "IANA"},
		{`duration("1y")`, `"1y"`, "not a unit"},
		{`float("NaN")`, `float("NaN")`, "not a number"},
		{`Count + 9223372036854775807 * 2`, `9223372036854775807 * 2`, "always fails: overflow"},
		{`sum(Amount) > 1`, `sum(Amount)`, "only a window"},
		{`max(Amount)`, `max(Amount)`, "max(a, b, ...)"},
		{`Amount where Yes`, `where`, "aggregate"},
		{`len(abs(Nope) + 1) > "a" and Yes`, `Nope`, "no field Nope"},
		{strings.Repeat("(", 1e5), `(`, "deep"},
		{strings.Repeat("1+", 1e5), `+`, "deep"},
	} {
		e, mistakes := expr.Compile(c[0], scope)
		checkMistake(t, c, e.Broken, mistakes)
	}
	e, mistakes := expr.CompileCondition(`Count`, scope)
	checkMistake(t, [3]string{`Count`, `Count`, "a condition needs a bool"}, e.Broken, mistakes)

	scope.NoEvent = true
	mustCompile(t, `event.time`, scope)
	for _, source := range []string{`event.name`, `event.arrival`, `event.context.A`} {
		e, mistakes = expr.Compile(source, scope)
		checkMistake(t, [3]string{source, source, "last(" + source + ")"}, e.Broken, mistakes)
	}
}

func TestEveryMistakeIsReportedOnce(t *testing.T) {
	scope, _ := fixture()
	for _, c := range []struct {
		source string
		open   bool
		want   int
	}{
		{`Nope > 1 and Name > 1 or lower(Count) == upper(Yes)`, false, 4},
		{`if(Count, Nope, Bad)`, false, 2},
		{`Bad.X + 1 > "a"`, false, 0},
		{`Nope.X in Tags`, true, 0},
		{`Nope and Count`, true, 1},
	} {
		scope.Open = c.open
		if e, mistakes := expr.CompileCondition(c.source, scope); !e.Broken || len(mistakes) != c.want {
			t.Errorf("%s: broken is %v, with %+v", c.source, e.Broken, mistakes)
		}
	}
}

func TestAggregates(t *testing.T) {
	scope, _ := fixture()
	for source, want := range map[string]string{
		`count()`: "int 0", `count(Yes) where Count > 1`: "int 0", `distinct(Name)`: "int 0",
		`sum(Count)`: "int 0", `sum(Gap)`: "duration 0", `sum(max(Amount, 0))`: "decimal 0",
		`avg(Count)`: "decimal 0", `avg(Score)`: "float 0", `median(Gap)`: "duration 0.5",
		`percentile(Count, 0.95)`: "decimal 0.95", `percentile(Score, 1)`: "float 1", `stddev(Amount)`: "float 0",
		`min(Time)`: "time 0", `max(Name)`: "string 0", `first(Customer)`: "object 0", `last(event.name)`: "string 0",
		`all(Yes)`: "bool 0", `any(Count > 1)`: "bool 0", `list(Amount)`: "list of decimal 0",
	} {
		a, mistakes := expr.CompileAggregate(source, scope)
		if a.Broken || a.Type.String()+" "+a.Fraction.String() != want || !strings.HasPrefix(source, a.Func+"(") ||
			(a.Arg == nil) != (source == `count()`) || (a.Where != nil) != strings.Contains(source, "where") {
			t.Errorf("%s: got %+v, %+v", source, a, mistakes)
		}
	}
	for _, c := range [][3]string{
		{`sum(Amount) / count()`, `sum(Amount) / count()`, "let step"},
		{`round(avg(Amount), 2)`, `round(avg(Amount), 2)`, "let step"},
		{`count(*)`, `*`, "write count()"},
		{`count`, `count`, "write count()"},
		{`count(distinct Name)`, `distinct`, "distinct(A)"},
		{`count(Count > 1)`, `count(Count > 1)`, "count() where Count > 1"},
		{`mean(Amount)`, `mean`, "avg(x)"},
		{`AVERAGE(Amount)`, `AVERAGE`, "avg(x)"},
		{`SUM(Amount)`, `SUM`, "did you mean sum?"},
		{`Amount`, `Amount`, "last(Amount)"},
		{`max(Amount, 1)`, `max(Amount, 1)`, "not an aggregate"},
		{`sum(Name)`, `Name`, "sum needs a number or a duration, but Name is a string"},
		{`sum(null)`, `null`, "always null"},
		{`sum(avg(Amount))`, `avg(Amount)`, "inside another"},
		{`sum(Amount where Yes)`, `where`, "whole aggregate"},
		{`sum(Amount) WHERE Yes`, `WHERE`, "write where"},
		{`sum(Amount) where Count`, `Count`, "needs a bool"},
		{`percentile(Amount, 95)`, `95`, "0.95"},
		{`percentile(Amount, Score)`, `Score`, "literal"},
	} {
		a, mistakes := expr.CompileAggregate(c[0], scope)
		checkMistake(t, c, a.Broken, mistakes)
	}
}
