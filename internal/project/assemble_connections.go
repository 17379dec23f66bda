package project

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var headerName = matching("a header's name", regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$"), "use letters, digits and -")

// ParseURL returns the URL of an http connection, or nil if s is none. An empty host or port
// is a mistake: secrets would go to this machine, or to the default port.
func ParseURL(s string) *url.URL {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") {
		return nil
	}
	return u
}

// checkURL does not repeat the URL, which may hold a password.
func checkURL(s string) error {
	if ParseURL(s) == nil {
		return advice{"this is not an http or https URL", "write it as https://host/path"}
	}
	return nil
}

func (a *assembler) connection(c *Connection) {
	i := slices.IndexFunc(endpointKinds, func(kind string) bool { return c.root.get(kind) != nil })
	if i < 0 {
		return
	}
	kind := endpointKinds[i]
	own := c.root.get(kind)
	c.Endpoint, c.Stages = a.endpoint(kind, own), map[string]Endpoint{}
	for name, stage := range c.root.get("stages").entries {
		for other := range stage.entries {
			if other.Value != kind {
				a.At(other, fmt.Sprintf("a stage cannot turn %s connection into %s one", article(kind), article(other.Value)), "write its keys under "+kind)
			}
		}
		c.Stages[name.Value] = a.endpoint(kind, stage.get(kind).over(own))
	}
}

func (a *assembler) endpoint(kind string, n *node) Endpoint {
	switch kind {
	case "http":
		return Endpoint{HTTP: &HTTP{URL: n.text("url"), Secret: n.text("secret"), Headers: n.named("headers")}}
	case "postgres":
		return Endpoint{Postgres: &Postgres{URL: n.text("url")}}
	}
	k := &Kafka{Brokers: n.texts("brokers")}
	if tls := n.get("tls"); tls != nil && (tls.shape == mapShape || n.flag("tls")) {
		k.TLS = &TLS{tls.text("ca"), tls.text("cert"), tls.text("key")}
		if tls.has("cert") != tls.has("key") && !tls.partial {
			a.At(n.key("tls"), "a client certificate needs both cert and key", "add the other")
		}
	}
	if sasl := n.get("sasl"); sasl != nil {
		k.SASL = &SASL{sasl.text("mechanism"), sasl.text("username"), sasl.text("password")}
	}
	return Endpoint{Kafka: k}
}

// connectionOf returns the connection of that name if it is of one of those kinds.
func (a *assembler) connectionOf(name Text, kinds ...string) *Connection {
	c := resolve[Connection](a, "connection", name)
	if c == nil || c.Type() == "" {
		return nil
	}
	if !slices.Contains(kinds, c.Type()) {
		a.At(name, fmt.Sprintf("%s is %s connection", name.Value, article(c.Type())), "name "+article(list(kinds, "or"))+" connection here")
		return nil
	}
	return c
}

func (a *assembler) topic(t *Topic) {
	t.Binding, t.Stages = a.binding(t, t.root), map[string]Binding{}
	for name, stage := range t.root.get("stages").entries {
		t.Stages[name.Value] = a.binding(t, stage.over(t.root))
	}
}

func (a *assembler) binding(t *Topic, n *node) Binding {
	b := Binding{
		Connection: n.text("connection"), Topic: n.text("topic").or(strings.Replace(t.Name.Value, ":", ".", 1), t.Name),
		Format: n.text("format").or("envelope", t.Name), Partitions: n.number("partitions"), Retention: n.duration("retention"),
		StartLatest: n.text("start").Value == "latest",
	}
	if a.connectionOf(b.Connection, "kafka") == nil {
		t.Broken = true
	}
	if !n.has("topic") && !kafkaTopic.MatchString(b.Topic.Value) {
		a.At(t.Name, "Kafka does not allow this name for a topic", "add topic: with its name in Kafka")
	}
	return b
}

// hasFormat reports whether the topic has that format at any stage.
func (t *Topic) hasFormat(format string) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(t.Stages)), t.Binding), func(b Binding) bool { return b.Format.Value == format })
}

// checkTopics sees that each topic's format can carry its events.
func (a *assembler) checkTopics() {
	carried := map[*Topic]*Event{}
	for _, e := range a.Events {
		for _, name := range []Text{e.Publish, e.Consume} {
			t := resolve[Topic](a, "topic", name)
			if t == nil || carried[t] == e {
				continue
			}
			if other := carried[t]; other != nil && t.hasFormat("json") {
				a.At(name, fmt.Sprintf("%s already carries %s, and the json format does not say which event a record is", name.Value, other.Name.Value), "use another topic, or the envelope format")
			}
			carried[t] = e
			for _, reserved := range []string{"type", "id"} {
				if e.Schema.Index(reserved) >= 0 && t.hasFormat("workbench") {
					a.At(name, fmt.Sprintf("%s has the workbench format, which keeps the name %s for itself", name.Value, reserved), "rename the field "+reserved+", or use another format")
				}
			}
		}
	}
}
