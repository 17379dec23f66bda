package project

import (
	"slices"

	"example.com/eddy/internal/codec"
)

// kinds are the kinds of document. Each has the section of its name.
var kinds = []string{"event", "payload", "table", "strategy", "agent", "namespace", "connection", "topic", "test"}

// Kinds returns the kinds of definition.
func Kinds() []string { return slices.Clone(kinds) }

// grammar is the one description of every key, in the order of the reference page.
var grammar = slices.Concat(eventGrammar, strategyGrammar, agentGrammar, connectionGrammar, testGrammar)

func sectionNamed(name string) *section {
	return grammar[slices.IndexFunc(grammar, func(s *section) bool { return s.name == name })]
}

func documentKeys(kind string, name *form, keys ...key) []key {
	return append([]key{
		describe("kind", oneOf(kind), required, "What the document defines."),
		describe("name", name, required, "Unique in its kind. It never changes."),
		describe("label", prose, optional, "The name that people see."),
		describe("shortLabel", prose, optional, "The label where space is short."),
		describe("description", prose, optional, "What it is for."),
	}, keys...)
}

var (
	field  = orKeysOf(fieldType, "field")
	fields = mapOf(newName, field, "{Name: TYPE}")
	// innerFields are reached through an object's name, so one may be named event.
	innerFields = filled(mapOf(fieldName, field, "{Name: TYPE}"))

	validateKey = describe("validate", listOf(keysOf("check"), "checks"), optional, "Rules that an event must meet. All failures are listed.")
	enrichKey   = describe("enrich", stepsOf("enrich step", "lookup step", "let step"), optional,
		"Steps that run once, after registration. What they add is stored, and seen by every strategy and agent.")
	viewKey = describe("view", mapOf(nil, oneOrMore(fieldRef), "{Title: [Field]}"), optional, "Titled groups of fields, for the console.")
	zoneKey = describe("zone", zone, optional, "The zone of times written without an offset. Default: UTC.")
	csvKey  = describe("csv", keysOf("csv dialect"), optional, "What a CSV file or a workbook cannot say for itself.")

	bounded = []string{"string", "int", "decimal", "float", "time", "duration", "list"}
)

func dialectSetting(with func(string) codec.Dialect) *form {
	return scalar("text", func(s string) error { return with(s).Check() }, nil)
}

var eventGrammar = []*section{
	{name: "event", doc: "Something that happens, and the data that comes with it.", atMostOne: []string{"fields", "payload"}, keys: documentKeys("event", definitionName,
		describe("fields", fields, optional, "Its data. With neither `fields` nor `payload`, it has none."),
		describe("payload", reference, optional, "The payload that gives its fields, and its first checks, enrichment and view."),
		describe("type", code, optional, "The code that senders use. Default: the name. Type and subtype are unique together, and so is an event's label."),
		describe("subtype", code, optional, "A second code, under the type."),
		describe("id", fieldRef, optional, "The string, int or decimal that holds the sender's identifier. Repeats are duplicates."),
		describe("time", fieldRef, optional, "The field that says when it happened. It cannot be sensitive. Without it, an event's time is its arrival."),
		describe("reference", fieldRef, optional, "The string, int or decimal that says whom or what it is about."),
		zoneKey, validateKey, enrichKey,
		describe("classification", oneOf("event", "bundle"), optional, "An event of classification `bundle` can end an agent's bundle. Default: `event`."),
		viewKey,
		describe("publish", reference, optional, "The topic to write it to."),
		describe("consume", reference, optional, "The topic to read it from."),
		csvKey,
		describe("remember", duration, optional, "How long ids are remembered for the duplicate check. Default: 7d."),
		describe("retention", duration, optional, "How long events are kept. Default: for ever."),
	)},
	{name: "field", by: "type", atMostOne: []string{"fields", "payload"},
		doc: "A field is `Name: TYPE`, `Name: TYPE?` if it is optional, or a map of these keys. Input names match ignoring case, spaces, `_` and `-`, so no two fields may differ only in those.",
		keys: []key{
			describe("type", fieldType, required, "`string`, `int` (64 bits), `decimal` (exact; 19 digits before the point and 18 after), `float`, `bool`, `time`, `duration`, `list` or `object`."),
			describe("optional", boolean, optional, "It may be null, as with `?` after the type."),
			describe("default", anything, optional, "Stands in for null. In a payload, a time without an offset is in UTC, here and in the other rules."),
			describe("min", text, optional, "The least value, or the least length of a string or list.", bounded...),
			describe("max", text, optional, "The greatest value, or the greatest length of a string or list.", bounded...),
			describe("pattern", text, optional, "A regular expression (RE2) that must match somewhere in it. Use `^` and `$` to match the whole.", "string"),
			describe("values", filled(listOf(prose, "values")), optional, "All that it may be.", "string", "int", "decimal", "float", "time", "duration"),
			describe("format", scalar("text", codec.CheckFormat, nil), optional, "How the input writes it: strftime, `unix` or `unix_ms`.", "time"),
			describe("timeOfDay", fieldRef, optional, "If the input gives only a date here: the string field beside it that has the time of day, such as `10:30`.", "time"),
			describe("column", text, optional, "Its name in the input, or its number in a CSV file, from 1. A number in quotes is a name."),
			describe("label", prose, optional, "The name that people see."),
			describe("sensitive", boolean, optional, "Its values are masked for roles below operator, and never logged."),
			describe("items", field, required, "What it is a list of.", "list"),
			describe("fields", innerFields, optional, "Its fields. An object needs these or a `payload`.", "object"),
			describe("payload", reference, optional, "The payload that gives its fields. It must have no `validate` or `enrich`, which run only on whole events.", "object"),
		}},
	{name: "check", doc: "One rule of `validate`.", keys: []key{
		describe("check", expression, required, "False rejects the event; null passes."),
		describe("message", prose, optional, "What the sender is told. Default: the check itself."),
	}},
	{name: "csv dialect", doc: "The `csv` of an event or table.", keys: []key{
		describe("encoding", dialectSetting(func(s string) codec.Dialect { return codec.Dialect{Encoding: s} }), optional, "Such as `windows-1252`. Default: UTF-8."),
		describe("delimiter", dialectSetting(func(s string) codec.Dialect { return codec.Dialect{Delimiter: s} }), optional, "One character, `tab` or `whitespace`. By default the header shows it."),
		describe("decimal", oneOf(".", ","), optional, "The decimal mark. By default only amounts that have one reading are read."),
		describe("header", boolean, optional, "False if the first line is a row."),
		describe("sheet", prose, optional, "The sheet of an Excel workbook. Default: the one whose header names the fields."),
	}},
	{name: "payload", doc: "A data model that events share.", atLeastOne: []string{"fields", "extends"}, keys: documentKeys("payload", definitionName,
		describe("fields", fields, optional, "Its fields, after those that it inherits. It cannot declare one of those again."),
		describe("extends", reference, optional, "The payload whose fields, checks, enrichment and view come first."),
		validateKey, enrichKey, viewKey,
	)},
	{name: "table", doc: "Rows that steps look up by key. Rows also come from the API and from agents.", atMostOne: []string{"file", "rows", "connection"}, keys: documentKeys("table", definitionName,
		describe("fields", innerFields, required, "Its columns.").neededAs("at least one field"),
		describe("key", oneOrMore(fieldRef), required, "What identifies a row. It is never null, and no two rows share it.").neededAs("what identifies a row"),
		describe("file", text, optional, "A CSV, JSON Lines or .xlsx file of its rows, relative to the document and inside the project."),
		describe("rows", listOf(record, "rows"), optional, "Its rows, inline."),
		zoneKey, csvKey,
		describe("connection", reference, optional, "Where it lives, if elsewhere. Only `enrich` and agents may look up such a table."),
		describe("query", text, optional, "On a postgres connection, the query for one row. `$1`, `$2` and so on are the key's fields."),
		describe("path", urlPath, optional, "On an http connection, the path of one row, with each key field as `{Field}`."),
		describe("cache", wait, optional, "How long an answer from the connection is used again. Default: not at all."),
	)},
}

var (
	steps        = stepsOf("step", "filter step", "let step", "lookup step", "window step", "split step", "join step", "pattern step")
	stepLabel    = describe("label", prose, optional, "The name that people see.")
	clockWindows = []string{"tumbling", "hopping"}
)

var strategyGrammar = []*section{
	{name: "strategy", doc: "Steps that turn events into new events. All state is per key.", keys: documentKeys("strategy", definitionName,
		describe("from", oneOrMore(reference), required, "The events that it reads. With several, a row has the fields of all, null where its own event lacks them."),
		describe("key", orEmpty(oneOrMore(fieldRef)), optional, "What divides its state. An event whose key is null is skipped, and counted as `noKey`. Default: one key for all."),
		describe("steps", steps, optional, "What each row passes through, in order."),
		describe("emit", keysOf("strategy's emit"), optional, "What it makes of a row that passes every step."),
		describe("time", oneOf("event", "arrival"), optional, "With `arrival` it goes by the system's clock, whatever its events say. Default: `event`."),
		describe("ordered", boolean, optional, "Hold events and take them in time order, even if no step needs that."),
		describe("lateness", wait, optional, "How long an ordered strategy waits for stragglers (default: 10s), or how long past twice a window's size any other remembers a silent key (default: 1d)."),
		describe("forget", duration, optional, "Drop all state of a key that has been idle this long. Default: never."),
		describe("shadow", boolean, optional, "Only record what it would emit. Nothing may listen."),
	)},
	{name: "strategy's emit", doc: "What is emitted has the row's time, and the key as its reference.", keys: []key{
		describe("event", definitionName, optional, "The event's name. Default: the strategy's. Several strategies may emit one event if it has an event document."),
		describe("fields", formulas, optional, "The event's fields. Default: the whole row."),
		describe("once", duration, optional, "Suppress a row less than this far from one of its key's emissions."),
	}},
	{name: "filter step", doc: "Passes some rows.", keys: []key{
		describe("filter", expression, required, "Rows for which it is true go on."), stepLabel,
	}},
	{name: "let step", doc: "Adds fields.", keys: []key{
		describe("let", formulas, required, "The new fields, in order."), stepLabel,
	}},
	{name: "lookup step", doc: "Adds a table's row as an object, or null on a miss.", keys: []key{
		describe("lookup", reference, required, "The table."),
		describe("key", oneOrMore(expression), required, "A value for each field of the table's key."),
		describe("as", newName, optional, "The object's name. Default: the table's, without its prefix."),
		describe("required", boolean, optional, "A miss is a failure."),
		stepLabel,
	}},
	{name: "window step", by: "window", doc: "Aggregates a key's rows. Sliding and landmark windows add the aggregates to every row; the others give one summary when they close.", keys: []key{
		describe("window", oneOf("sliding", "landmark", "tumbling", "hopping", "session"), required, "Its kind."),
		describe("size", size, required, "A duration or, except for a hopping window, a count. A window aligned to the clock also takes months, and a tumbling one the field that holds the seconds from its first row.", "sliding", "tumbling", "hopping"),
		describe("every", size, required, "How far apart windows start: in the same measure as `size`, no longer, and with at most 10,000 open at once.", "hopping"),
		describe("gap", duration, required, "The silence that ends it.", "session"),
		describe("zone", zone, optional, "The zone whose clock and calendar it is aligned to. Default: UTC.", clockWindows...),
		describe("offset", shift, optional, "Shifts a window that is aligned to the clock.", clockWindows...),
		describe("align", oneOf("clock", "first"), optional, "With `first`, a duration starts at the key's first row. Default: `clock`.", "tumbling"),
		describe("reset", expression, optional, "A row for which it is true empties the window first.", "landmark"),
		describe("excludeCurrent", boolean, optional, "Report the aggregates just before the row is added.", "sliding", "landmark"),
		describe("by", orEmpty(oneOrMore(fieldRef)), optional, "Divides the key further. Null is a group."),
		describe("aggregate", mapOf(newName, expression, "{Name: sum(Field)}"), optional, "What it works out."),
		stepLabel,
	}},
	{name: "split step", doc: "Gives every row to every path, in the order written. Their outputs all go on, with `Path` set to the path's name.", keys: []key{
		describe("split", filled(mapOf(nil, steps, "{PathName: [steps]}")), required, "The paths."), stepLabel,
	}},
	{name: "join step", doc: "Pairs each row that leaves the primary path with the newest that has left the secondary.", keys: []key{
		describe("join", keysOf("join"), required, "The two paths."),
		describe("match", orEmpty(oneOrMore(fieldRef)), optional, "What must be equal in the two rows."),
		describe("take", mapOf(newName, fieldRef, "{NewName: Field}"), optional, "What the row gains from its partner."),
		describe("keep", size, optional, "Pair it with each of the secondary's last rows, oldest first: a count or a duration."),
		describe("optional", boolean, optional, "A row with no partner goes on with nulls, and is not dropped."),
		stepLabel,
	}},
	{name: "join", doc: "Both paths get every row, the secondary first. Either may be `[]`.", keys: []key{
		describe("primary", steps, required, "The path whose rows go on."),
		describe("secondary", steps, required, "The path that gives their partners."),
	}},
	{name: "pattern step", doc: "Finds a sequence of a key's rows. It gives the last row, with each named stage's row as an object.", keys: []key{
		describe("pattern", filled(listOf(&form{noun: "a stage", sections: []string{"when stage", "not stage"}}, "stages")), required, "The stages, in order. The first is not a `not`."),
		describe("within", duration, required, "The last row comes less than this after the first."),
		stepLabel,
	}},
	{name: "when stage", doc: "Takes the first later row that fits.", keys: []key{
		describe("when", expression, required, "What the row must fit. It can read earlier stages by name."),
		describe("name", newName, optional, "The name of its last row, in later stages and in the output."),
		describe("times", count, optional, "How many rows it takes. Default: 1."),
		describe("repeat", boolean, optional, "On the last stage only: match again for each further row."),
	}},
	{name: "not stage", doc: "Ends an attempt. A pattern that ends in one matches at its deadline.", keys: []key{
		describe("not", expression, required, "The row that must not come before the next stage."),
	}},
}

var agentGrammar = []*section{
	{name: "agent", doc: "Actions that run when an event comes.", keys: documentKeys("agent", definitionName,
		describe("trigger", oneOrMore(reference), required, "The events that it runs for.").neededAs("the events that it runs for"),
		describe("when", expression, optional, "It runs only where this is true."),
		describe("bundle", keysOf("bundle"), optional, "Gather events, and run once for all of them."),
		describe("do", filled(stepsOf("action", "lookup step", "let step", "filter step", "publish action", "upsert action", "delete action", "webhook action", "sql action", "handler action")),
			required, "What it does, in order.").neededAs("at least one action"),
		describe("retry", listOf(duration, "durations"), optional, "The wait before each retry, which resumes at the action that failed. Default: `[5s, 5m, 30m, 2h, 5h, 10h]`."),
		describe("mode", oneOf("dispatched", "inline"), optional, "`dispatched`, the default, runs on its namespace's workers. `inline` is awaited for up to 5 s before the sender gets its answer."),
	)},
	{name: "bundle", doc: "In the actions, `bundle` is the list of events, and plain fields are the last one's.", atLeastOne: []string{"until", "after", "max"}, keys: []key{
		describe("by", oneOrMore(fieldRef), required, "What the events of one bundle share."),
		describe("until", oneOrMore(reference), optional, "Events of classification `bundle` that end it."),
		describe("after", duration, optional, "It ends this long after its first event."),
		describe("max", count, optional, "It ends at this many events."),
	}},
	{name: "publish action", doc: "Publishes an event, exactly once.", keys: []key{
		describe("publish", reference, required, "An event that has an event document."),
		describe("fields", formulas, optional, "Its fields. Default: the row's fields of the same names."),
		stepLabel,
	}},
	{name: "upsert action", doc: "Writes a table's row, exactly once.", keys: []key{
		describe("upsert", reference, required, "A table that does not live elsewhere."),
		describe("fields", filled(mapOf(fieldName, expression, "{Name: EXPR}")), optional, "The table's fields. Default: the row's fields of the same names."),
		stepLabel,
	}},
	{name: "delete action", doc: "Removes a table's row.", keys: []key{
		describe("delete", reference, required, "A table that does not live elsewhere."),
		describe("key", oneOrMore(expression), required, "A value for each field of the table's key."),
		stepLabel,
	}},
	{name: "webhook action", doc: "Calls a web service at least once, always under the same id.", keys: []key{
		describe("webhook", reference, required, "An http connection."),
		describe("path", urlPath, optional, "Added to the connection's URL."),
		describe("body", filled(mapOf(nil, expression, "{Name: EXPR}")), optional, "What is sent. Default: the envelope."),
		describe("format", oneOf("json", "cloudevents"), optional, "`cloudevents` sends the event as a CloudEvent, with any `body` as its data. Default: `json`."),
		stepLabel,
	}},
	{name: "sql action", doc: "Runs a statement at least once.", keys: []key{
		describe("sql", reference, required, "A postgres connection."),
		describe("query", text, required, "The statement. Values enter it only as `$1`, `$2` and so on."),
		describe("params", orEmpty(oneOrMore(expression)), optional, "The value of each parameter."),
		stepLabel,
	}},
	{name: "handler action", doc: "Calls a Go function, which may publish.", keys: []key{
		describe("handler", reference, required, "The name under which the program that embeds Eddy registered it."), stepLabel,
	}},
	{name: "namespace", doc: "The settings of the agents whose names have one prefix. A prefix needs no such document.", keys: documentKeys("namespace", prefixName,
		describe("workers", count, optional, "How many of its agents' deliveries run at once. Default: 8."),
	)},
}

var (
	setting       = withEnv(text)
	endpointKinds = []string{"kafka", "http", "postgres"}

	kafkaSection = &section{name: "kafka endpoint", doc: "A Kafka cluster.", keys: []key{
		describe("brokers", oneOrMore(setting), required, "Where to start, as host:port."),
		describe("tls", orKeysOf(boolean, "tls setting"), optional, "Connect with TLS."),
		describe("sasl", keysOf("sasl setting"), optional, "How to sign in."),
	}}
	httpSection = &section{name: "http endpoint", doc: "A web service.", keys: []key{
		describe("url", withEnv(scalar("a URL", checkURL, nil)), required, "Its base URL."),
		describe("headers", mapOf(headerName, setting, "{Header: value}"), optional, "Sent with every request."),
		describe("secret", setting, optional, "Signs webhooks, as Standard Webhooks."),
	}}
	postgresSection = &section{name: "postgres endpoint", doc: "A PostgreSQL database.", keys: []key{
		describe("url", setting, required, "Its connection string."),
	}}
	bindingSection = &section{name: "topic", keys: []key{
		describe("connection", reference, required, "A kafka connection."),
		describe("topic", topicName, optional, "Its name in Kafka. Default: the name, with a dot after its prefix."),
		describe("format", oneOf("envelope", "json", "cloudevents", "workbench"), optional,
			"How records are written. `json` carries one event only, and `workbench` no field named `type` or `id`. Default: `envelope`."),
		describe("partitions", count, optional, "Used if the topic has to be created."),
		describe("retention", duration, optional, "Used if the topic has to be created."),
		describe("start", oneOf("earliest", "latest"), optional, "Where a new consumer starts. Default: `earliest`."),
	}}
)

const stageSuffix = " of a stage"

// staged is a section as a stage writes it, with only the keys that differ.
func staged(s *section) *section {
	stage := &section{name: s.name + stageSuffix, keys: slices.Clone(s.keys)}
	for i := range stage.keys {
		stage.keys[i].required = false
	}
	return stage
}

func endpointKeys(suffix string) (keys []key) {
	for _, kind := range endpointKinds {
		keys = append(keys, describe(kind, keysOf(kind+" endpoint"+suffix), optional, "It is "+article(kind)+" connection."))
	}
	return keys
}

func stagesKey(section string) key {
	return describe("stages", mapOf(nil, keysOf(section+stageSuffix), "{prod: {...}}"), optional,
		"For each stage, the keys that differ there, laid out as above. `--stage` chooses one.")
}

var connectionGrammar = []*section{
	{name: "connection", doc: "A system outside. Only here is `${NAME}` replaced by an environment variable, when the connection is opened.",
		atMostOne: endpointKinds, atLeastOne: endpointKinds,
		keys: documentKeys("connection", definitionName, append(endpointKeys(""), stagesKey("connection"))...)},
	kafkaSection,
	{name: "tls setting", doc: "PEM files. `tls: true` trusts the system's authorities.", keys: []key{
		describe("ca", setting, optional, "The authorities to trust."),
		describe("cert", setting, optional, "The client's certificate. It goes with `key`."),
		describe("key", setting, optional, "The certificate's private key."),
	}},
	{name: "sasl setting", doc: "A user of a Kafka cluster.", keys: []key{
		describe("mechanism", withEnv(oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")), required, "How the password is proved."),
		describe("username", setting, required, "The user's name."),
		describe("password", setting, required, "Best given as `${NAME}`."),
	}},
	httpSection, postgresSection,
	{name: "topic", doc: "A Kafka topic that events are published to or consumed from. It is created if it is missing.",
		keys: documentKeys("topic", definitionName, append(slices.Clone(bindingSection.keys), stagesKey("topic"))...)},
	{name: "connection" + stageSuffix, atMostOne: endpointKinds, keys: endpointKeys(stageSuffix)},
	staged(kafkaSection), staged(httpSection), staged(postgresSection), staged(bindingSection),
}

var records = orEmpty(oneOrMore(record))

func testStep(name, doc string, keys ...key) *section {
	return &section{name: name + " step", doc: doc, keys: append(keys, testChecks...)}
}

var testChecks = []key{
	describe("expect", mapOf(nil, listOf(record, "events"), "{Event: [{Field: value}]}"), optional,
		"For each event named, all that were emitted since the last `expect`, in order, by the fields that matter. `~0.333` compares at the digits written."),
	describe("calls", mapOf(nil, listOf(record, "calls"), "{Agent: [{Field: value}]}"), optional, "The same for each agent's outside calls, which are not made."),
	describe("counts", mapOf(nil, keysOf("set of counts"), "{Strategy: {late: 1}}"), optional, "Strategies' totals so far."),
}

var total = wholeNumber(0)

var testGrammar = []*section{
	{name: "test", doc: "Events to send and what must come of them. Each test starts empty, on a simulated clock. Its name is free text.", keys: documentKeys("test", prose,
		describe("start", scalar("a time", func(s string) error { _, err := parseTime(s); return err }, nil), optional,
			"Where the clock starts. Default: the newest event time that the test sends, or 2026-01-01T00:00:00Z."),
		describe("steps", filled(stepsOf("test step", "send step", "advance step", "rows step", "restart step", "apply step")), required, "What happens, in order."),
	)},
	testStep("send", "Sends events.",
		describe("send", reference, required, "The event."),
		describe("data", records, optional, "Each event's payload. Default: one event with no fields."),
		describe("source", text, optional, "Who sends them."),
		describe("status", oneOf("accepted", "duplicate", "rejected", "error"), optional, "What every one must get. Default: `accepted`."),
	),
	testStep("advance", "Moves the clock.", describe("advance", wait, required, "How far.")),
	testStep("rows", "Writes a table's rows.",
		describe("rows", reference, required, "The table."),
		describe("data", records, required, "The rows."),
	),
	testStep("restart", "Saves all state and loads it again.",
		describe("restart", &form{noun: "true", scalar: true, values: []string{"true"}, schema: object{"const": true}}, required, "Always true."),
	),
	testStep("apply", "Changes the project for the rest of the test.",
		describe("apply", &form{noun: "a definition", document: true}, required, "One whole definition, new or changed. It cannot be a test or a connection."),
	),
	{name: "set of counts", doc: "Only the totals that are written are checked.", keys: []key{
		describe("in", total, optional, "Events that it was given."),
		describe("emitted", total, optional, "Events that it emitted."),
		describe("late", total, optional, "Events that a step could not use in full."),
		describe("noKey", total, optional, "Events skipped for a null key."),
		describe("suppressed", total, optional, "Rows held back by `once`."),
		describe("failed", total, optional, "Events that failed in it."),
	}},
}
