package httpapi

import (
	"encoding/json"
	"testing"
)

func jsonText(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func TestCheckOutlinesADraftDespiteItsMistakes(t *testing.T) {
	r := newRig(t)
	r.as("viewer", "POST /v1/check", jsonText(Draft{[]Edit{{Kind: "strategy", Name: "New", Source: `kind: strategy
name: New
from: Tick
key: Desk
steps:
  - filter: Dsk != "x"
  - split:
      Big:
        - {lookup: Cards, key: Desk, as: Holder, label: Who}
  - {window: tumbling, size: 2, aggregate: {N: count()}}
`}, {Kind: "agent", Name: "Act", Source: "kind: agent\nname: Act\ntrigger: Tick\ndo:\n  - let: {Twice: Desk + Desk}\n  - handler: Tell\n"},
		{Kind: "event", Name: "Ping", Source: "kind: event\nname: Ping\nfields: {N: int}\nenrich:\n  - let: {Half: N / 2}\n"},
	}})).is(200, "mistakes.*.line", "[6]", "mistakes.0.name", "New",
		"outlines.0.steps.*.path", "[source steps.0 steps.1 steps.1.split.Big.0 steps.2 emit]",
		"outlines.0.steps.3.label", "Who", "outlines.0.steps.3.after.2.fields.*.name", "[Card Tier]",
		"outlines.0.steps.4.before.*.name", "[At Desk Holder Path]", "outlines.0.steps.4.after.*.name", "[Desk N]",
		"outlines.1.steps.*.kind", "[source let handler]", "outlines.1.steps.2.before.*.name", "[At Desk Twice]",
		"outlines.2.steps.1.path", "enrich.0", "outlines.2.steps.1.after.*.type", "[int decimal]")
	r.as("viewer", "POST /v1/check", jsonText(Draft{[]Edit{{Kind: "strategy", Name: "New", Source: "kind: ["}}})).is(200, "mistakes.0.name", "New", "outlines", "[]")
	r.as("viewer", "GET /v1/language", "").is(200, "functions.0.name", "if", "aggregates.0.name", "count").says("referenceValue", "startsWith")
}

func TestACheckTellsAViewerNothingOfTheData(t *testing.T) {
	r := newRig(t)
	r.redefine("kind: agent", "kind: test\nname: t\nsteps: [{advance: 1s, expect: {Swiped: [{Card: SECRET-1, Amount: 1}]}}]\n---\nkind: agent")
	table := jsonText(Draft{r.edited("table", "Cards", "sensitive: true", "pattern: '^4'")})
	r.as("operator", "POST /v1/check", table).is(200)
	r.as("viewer", "POST /v1/check", table).is(403).says("operator")
	retyped := jsonText(Draft{r.edited("strategy", "Swiped", "{Card: Card,", "{Card: Amount,")})
	r.as("operator", "POST /v1/check", retyped).is(200, "mistakes.0.kind", "test")
	r.as("viewer", "POST /v1/check", retyped).is(200, "mistakes", "[]")
}
