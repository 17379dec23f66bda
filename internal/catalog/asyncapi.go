package catalog

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/project"
)

// document is an AsyncAPI document that is being made. Its application is Eddy, which sends and receives.
type document struct {
	*Catalog
	servers, channels, operations, schemas, messages object
}

// AsyncAPI returns the project's AsyncAPI 3.0 document. Its version is a hash of the rest.
func (c *Catalog) AsyncAPI() []byte {
	d := &document{c, object{}, object{}, object{}, object{}, object{}}
	for _, e := range c.engine.Events() {
		d.schemas[key(e.Name)] = c.payload(e)
	}
	d.intake()
	for _, a := range c.engine.Agents() {
		d.webhooks(a)
	}
	for _, t := range c.project.Topics {
		d.topic(t)
	}
	info := object{"title": "Eddy events", "description": "Numbers keep every digit, so read them with a parser that does too."}
	whole := members{
		{"asyncapi", "3.0.0"}, {"info", info}, {"defaultContentType", "application/json"},
		{"servers", d.servers}, {"channels", d.channels}, {"operations", d.operations},
		{"components", object{
			"schemas": d.schemas, "messages": d.messages,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		}},
	}
	info["version"] = fmt.Sprintf("%.6x", sha256.Sum256(marshal(whole)))
	return marshal(whole)
}

var notInKey = regexp.MustCompile(`[^\w:]`)

// key joins names in the letters that AsyncAPI allows for a key. Different names give different keys.
func key(names ...string) string {
	for i, name := range names {
		name = notInKey.ReplaceAllStringFunc(name, func(letter string) string { return fmt.Sprintf("--%x", letter) })
		names[i] = strings.Replace(name, ":", ".", 1)
	}
	return strings.Join(names, "-")
}

func ref(path ...string) object { return object{"$ref": "#/" + strings.Join(path, "/")} }

// channel adds a channel on a server.
func (d *document) channel(id, server, address string) object {
	channel := object{"address": address, "servers": []object{ref("servers", server)}, "messages": object{}}
	d.channels[id] = channel
	return channel
}

// operation says that Eddy sends or receives messages on a channel. Without any, it is left out.
func (d *document) operation(action, channel string, messages []string) object {
	var refs []object
	for _, id := range messages {
		d.channels[channel].(object)["messages"].(object)[id] = ref("components", "messages", id)
		refs = append(refs, ref("channels", channel, "messages", id))
	}
	operation := object{"action": action, "channel": ref("channels", channel), "messages": refs}
	if refs != nil {
		d.operations[action+"-"+channel] = operation
	}
	return operation
}

func (d *document) post(action, channel string, messages []string) {
	d.operation(action, channel, messages)["bindings"] = object{"http": object{"method": "POST"}}
}

func (d *document) intake() {
	d.servers["eddy"] = object{
		"host": "{host}", "protocol": "http", "description": "Eddy's HTTP API. Beyond loopback it is https.",
		"variables": object{"host": object{"default": "127.0.0.1:7070"}}, "security": []object{ref("components", "securitySchemes", "token")},
	}
	var wrapped []string
	for _, document := range d.project.Events {
		e, id := d.engine.Event(document.Name.Value), key("stream", document.Name.Value)
		d.channel(id, "eddy", "/v1/streams/"+url.PathEscape(e.Name))
		d.post("receive", id, []string{d.message(e, "json")})
		wrapped = append(wrapped, d.message(e, "envelope"), d.message(e, "cloudevents"))
	}
	d.channel("events", "eddy", "/v1/events")
	d.post("receive", "events", wrapped)
}

func (d *document) webhooks(a *agent.Agent) {
	def := d.project.Agent(a.Name)
	for i := range def.Do {
		hook := def.Do[i].Webhook
		if hook == nil {
			continue
		}
		id, server := key("webhook", a.Name, fmt.Sprint(i+1)), key("connection", hook.Connection.Value)
		endpoint := d.project.Connection(hook.Connection.Value).At(d.stage).HTTP
		d.servers[server] = httpServer(endpoint.URL.Value)
		path, _, _ := strings.Cut(hook.Path.Value, "?") // A query may hold a key.
		d.channel(id, server, "/"+strings.NewReplacer("{", "%7B", "}", "%7D", "#", "%23").Replace(strings.TrimPrefix(path, "/"))).with("description", def.Description)
		var messages []string
		for _, e := range a.Triggers {
			message := webhookMessage(a, hook, e)
			message["headers"] = webhookHeaders(endpoint.Secret.Set())
			messages = append(messages, id+"-"+key(e.Name))
			d.messages[messages[len(messages)-1]] = message
		}
		d.post("send", id, messages)
	}
}

// httpServer leaves out all of a URL but its host: a path, too, is often a secret.
func httpServer(address string) object {
	protocol, host := "https", ""
	if u, err := url.Parse(variable.ReplaceAllString(address, "$$")); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		protocol, host = u.Scheme, u.Host
	}
	return server(protocol, host).with("description", "Addresses lie under the path of the connection's URL, which is not shown.")
}

var (
	variable  = regexp.MustCompile(`\$\{[^{}]*\}`)
	plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)
)

func server(protocol, host string) object {
	if plainHost.MatchString(host) {
		return object{"protocol": protocol, "host": host}
	}
	return object{"protocol": protocol, "host": "{host}", "variables": object{"host": object{"description": "It comes from Eddy's environment."}}}
}

func (d *document) topic(t *project.Topic) {
	binding := t.At(d.stage)
	var sent, received []string
	for _, document := range d.project.Events {
		e := d.engine.Event(document.Name.Value)
		if document.Publish.Value == t.Name.Value {
			sent = append(sent, d.record(e, binding.Format.Value))
		}
		if document.Consume.Value == t.Name.Value {
			received = append(received, d.record(e, binding.Format.Value))
		}
	}
	if sent == nil && received == nil {
		return
	}
	id, server := key("topic", t.Name.Value), key("connection", binding.Connection.Value)
	d.servers[server] = kafkaServer(d.project.Connection(binding.Connection.Value).At(d.stage).Kafka)
	kafka := object{"topic": binding.Topic.Value}
	if binding.Partitions > 0 {
		kafka["partitions"] = binding.Partitions
	}
	if binding.Retention.Set() {
		kafka["topicConfiguration"] = object{"retention.ms": binding.Retention.Value.Milliseconds()}
	}
	channel := d.channel(id, server, binding.Topic.Value).with("description", t.Description)
	channel["bindings"], channel["x-eddy-format"] = object{"kafka": kafka}, binding.Format.Value
	d.operation("send", id, sent)
	d.operation("receive", id, received)
}

// saslSchemes are AsyncAPI's names for mechanisms.
var saslSchemes = map[string]string{"plain": "plain", "scram-sha-256": "scramSha256", "scram-sha-512": "scramSha512"}

func kafkaServer(k *project.Kafka) object {
	first, _, _ := strings.Cut(k.Brokers[0].Value, ",")
	s := server("kafka", first)
	if k.TLS != nil {
		s["protocol"] = "kafka-secure"
	}
	if k.SASL != nil {
		if scheme := saslSchemes[strings.ToLower(k.SASL.Mechanism.Value)]; scheme != "" {
			s["security"] = []object{{"type": scheme}}
		}
	}
	return s
}
