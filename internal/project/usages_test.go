package project

import (
	"fmt"
	"testing"
)

func TestUsagesOfEveryKind(t *testing.T) {
	p, mistakes := Parse("p.yaml", []byte(`
{kind: connection, name: Bus, kafka: {brokers: ["b:1"]}}
---
{kind: connection, name: Web, http: {url: "http://web.invalid"}}
---
{kind: topic, name: In, connection: Bus}
---
{kind: namespace, name: n}
---
{kind: payload, name: Base, fields: {A: string}}
---
{kind: payload, name: More, extends: Base, fields: {B: {type: object, payload: Base}}}
---
{kind: table, name: T, key: A, fields: {A: string}}
---
{kind: event, name: E, payload: More, consume: In, enrich: [{lookup: T, key: A}]}
---
{kind: event, name: Out, fields: {A: string}}
---
{kind: strategy, name: S, from: E, steps: [], emit: {event: Inferred}}
---
{kind: strategy, name: Out, from: Inferred, steps: []}
---
{kind: agent, name: "n:G", trigger: E, do: [{upsert: T}, {publish: Out}, {webhook: Web}]}
---
{kind: test, name: t, steps: [{send: E, expect: {Inferred: []}, calls: {"n:G": []}}]}
`))
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	usages := p.Usages()
	for definition, want := range map[string]string{
		"connection Bus": "[{topic In connection}]", "connection Web": "[{agent n:G webhook}]", "topic In": "[{event E consume}]",
		"namespace n": "[{agent n:G prefix}]", "payload Base": "[{payload More extends} {payload More payload}]", "payload More": "[{event E payload}]",
		"table T": "[{event E lookup} {agent n:G upsert}]", "event E": "[{strategy S from} {agent n:G trigger} {test t send}]",
		"event Out": "[{strategy Out emit} {agent n:G publish}]", "strategy S": "[{strategy Out from} {test t expect}]",
		"agent n:G": "[{test t calls}]", "strategy Out": "[]",
	} {
		if got := fmt.Sprint(usages[definition]); got != want {
			t.Errorf("%s is used by %s, want %s", definition, got, want)
		}
	}
}

func TestACopyChangesOnlyWhatMustBeItsOwn(t *testing.T) {
	for source, want := range map[string]string{
		"{kind: strategy, name: 'A', from: E, steps: [], emit: {event: \"X\"}}":           "{kind: strategy, name: n:B, shadow: true, from: E, steps: [], emit: {event: n:B}}",
		"kind: strategy\nname: A # Née C\nshadow: false\nlabel: 'It''s é '\nfrom: A\n":    "kind: strategy\nname: n:B # Née C\nshadow: true\nlabel: \"It's é (n:B)\"\nfrom: A\n",
		"  kind: strategy\n  label: >\n    Two\n    lines\n  name: A # Kept\n  from: E\n": "  kind: strategy\n  label: Two lines (n:B)\n  name: n:B # Kept\n  shadow: true\n  from: E\n",
	} {
		if got := (Definition{Kind: "strategy", Name: "A", Source: source}).Copy("n:B", true).Source; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
