package main

import (
	"cmp"
	"fmt"
	"strings"
)

// aggregate is one of Eddy's, and the same in SQL, over the window w.
type aggregate struct{ name, eddy, sql, exact string }

// aggregates has those that give numbers first.
var aggregates = []aggregate{
	{"sum", "sum(Value)", "sum(Value) OVER w", ""},
	{"count", "count()", "count(*) OVER w", ""},
	{"avg", "avg(Value)", "avg(Value) OVER w", "from_units(mean_units(sum(Value) OVER w, count(*) OVER w))"},
	{"min", "min(Value)", "min(Value) OVER w", ""},
	{"max", "max(Value)", "max(Value) OVER w", ""},
	{"first", "first(Value)", "first_value(Value) OVER w", ""},
	{"last", `last(Value) where Country != "DE"`, "last_value(if(Country != 'DE', Value, NULL) IGNORE NULLS) OVER w", ""},
	{"where", `sum(Value) where Country == "US"`, "sum(if(Country = 'US', Value, 0)) OVER w", ""},
	{"distinct", "distinct(Country)", "count(DISTINCT Country) OVER w", ""},
	// DuckDB interpolates as floats. The true result has four places at most.
	{"median", "median(Value)", "median(Value) OVER w", "(median(Value::DOUBLE) OVER w)::DECIMAL(18, 4)"},
	{"percentile", "percentile(Value, 0.95)", "quantile_cont(Value, 0.95) OVER w", "(quantile_cont(Value::DOUBLE, 0.95) OVER w)::DECIMAL(18, 4)"},
	{"stddev", "stddev(Value)", "stddev_samp(Value) OVER w", ""},
	{"floats", "sum(float(Value))", "sum(Value::DOUBLE) OVER w", ""},
	{"all", "all(Value > 10)", "bool_and(Value > 10) OVER w", ""},
	{"any", "any(Value < 10)", "bool_or(Value < 10) OVER w", ""},
	{"list", "list(Merchant)", "list(Merchant) OVER w", ""},
}

// slidingJobs returns a job for each aggregate.
func slidingJobs() (jobs []job) {
	for _, a := range aggregates {
		query := func(result string) string {
			return "SELECT ID, " + result + " AS Result FROM payments " +
				"WINDOW w AS (PARTITION BY CustomerID ORDER BY Time RANGE under('7 days') PRECEDING) QUALIFY Value > 200"
		}
		j := job{
			name: "sliding-" + a.name, plain: plainWindow, sql: query(a.sql), exact: query(cmp.Or(a.exact, a.sql)),
			yaml: slidingStrategy("Alert", "CustomerID", "7d", a.eddy, "Value > 200", "{ID: ID, Result: Result}"),
		}
		if j.name == plainWindow {
			j.plain = "filter"
		}
		jobs = append(jobs, j)
	}
	return jobs
}

func slidingStrategy(name, key, size, aggregate, filter, fields string) string {
	return fmt.Sprintf(`kind: strategy
name: %s
from: Payment
key: %s
steps:
  - window: sliding
    size: %s
    aggregate:
      Result: %s
  - filter: %s
emit:
  fields: %s
`, name, key, size, aggregate, filter, fields)
}

// hundred returns 100 strategies, no two of which keep the same state: ten aggregates in each of ten windows.
func hundred() job {
	windows := []struct{ key, size, frame string }{
		{"CustomerID", "1h", "RANGE under('1 hour')"},
		{"CustomerID", "1d", "RANGE under('1 day')"},
		{"CustomerID", "3d", "RANGE under('3 days')"},
		{"CustomerID", "7d", "RANGE under('7 days')"},
		{"CustomerID", "14d", "RANGE under('14 days')"},
		{"CustomerID", "31d", "RANGE under('31 days')"},
		{"CustomerID", "5", "ROWS 4"},
		{"CustomerID", "20", "ROWS 19"},
		{"Merchant", "1d", "RANGE under('1 day')"},
		{"Merchant", "10", "ROWS 9"},
	}
	const lowest = 500 // The first rule's threshold. Each has one more than the last.
	var strategies, frames, timed, exact []string
	for i, w := range windows {
		frames = append(frames, fmt.Sprintf("w%d AS (PARTITION BY %s ORDER BY Time %s PRECEDING)", i, w.key, w.frame))
		over := strings.NewReplacer("OVER w", fmt.Sprint("OVER w", i))
		for _, a := range aggregates[:10] {
			rule := len(strategies)
			strategies = append(strategies, slidingStrategy(fmt.Sprint("Rule", rule), w.key, w.size, a.eddy,
				fmt.Sprintf("Value > %d and Result >= 1", lowest+rule), fmt.Sprintf("{ID: ID, Rule: %d, Result: Result}", rule)))
			timed = append(timed, fmt.Sprintf(`(%s)::DOUBLE AS "%d"`, over.Replace(a.sql), rule))
			exact = append(exact, fmt.Sprintf(`(%s)::DECIMAL(38, 18) AS "%d"`, over.Replace(cmp.Or(a.exact, a.sql)), rule))
		}
	}
	query := func(results []string) string {
		return fmt.Sprintf(`SELECT ID, Rule::BIGINT AS Rule, Result
FROM (SELECT ID, Value, %s FROM payments WINDOW %s QUALIFY Value > %d) UNPIVOT (Result FOR Rule IN (COLUMNS(* EXCLUDE (ID, Value))))
WHERE Value > %[3]d + Rule::BIGINT AND Result >= 1`, strings.Join(results, ", "), strings.Join(frames, ", "), lowest)
	}
	return job{name: "hundred", plain: trend, yaml: strings.Join(strategies, "---\n"), sql: query(timed), exact: query(exact), edge: "abs(Result - 1) < 1e-9"}
}
