package catalog

import (
	"cmp"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
)

// message adds an event's message in a format, and returns its key.
func (d *document) message(e *event.Definition, format string) string {
	id := key(format, e.Name)
	d.messages[id] = d.formatted(e, format)
	return id
}

func (d *document) formatted(e *event.Definition, format string) object {
	message := object{"name": e.Name}.with("summary", e.Description)
	switch format {
	case "json":
		message["payload"] = dataOf(e)
	case "envelope":
		message["payload"] = envelope(e)
	case "cloudevents":
		message["payload"], message["contentType"] = cloudEvent(e, dataOf(e)), codec.CloudEventType
	case "workbench":
		payload := cmp.Or(d.project.Event(e.Name).Payload.Value, e.Name+"_Payload")
		message["payload"] = object{"allOf": []object{dataOf(e), {
			"type": "object", "required": []string{"type", "id"}, "properties": members{{"type", constant(payload)}, {"id", text()}},
		}}}
	}
	return message
}

// record is [document.message] for Kafka, where a message has a key.
func (d *document) record(e *event.Definition, format string) string {
	id, message := key("kafka", format, e.Name), d.formatted(e, format)
	recordKey := text().with("description", "The reference value, if the event has one.")
	switch format {
	case "workbench":
		recordKey = constant(e.Name)
	case "cloudevents":
		message["headers"], message["payload"], message["contentType"] = binaryHeaders(e), dataOf(e), "application/json"
		message["description"] = "A CloudEvent in binary mode. Eddy also reads structured mode."
	}
	message["bindings"] = object{"kafka": object{"key": recordKey}}
	d.messages[id] = message
	return id
}

func text() object                 { return object{"type": "string"} }
func constant(value string) object { return text().with("const", value) }
func instant() object              { return typeOf(event.Type{Kind: event.KindTime}) }

func dataOf(e *event.Definition) object { return ref("components", "schemas", key(e.Name)) }

// wrapper describes what is around an event's data, with its codes under those names.
func wrapper(e *event.Definition, typeName, subtypeName string, required []string, texts []string, others ...member) object {
	properties := members{{typeName, constant(e.Type)}}
	if required = append(required, typeName); e.Subtype != "" {
		properties, required = append(properties, member{subtypeName, constant(e.Subtype)}), append(required, subtypeName)
	}
	for _, name := range texts {
		properties = append(properties, member{name, text()})
	}
	return object{"type": "object", "required": required, "properties": append(append(properties, member{"time", instant()}), others...)}
}

func envelope(e *event.Definition) object {
	return wrapper(e, "eventType", "eventSubtype", nil,
		[]string{"eventId", "eventPurpose", "source", "channel", "externalId", "referenceKey", "referenceValue"},
		member{"event", constant(e.Name)}, member{"context", object{"type": "object", "additionalProperties": text()}}, member{"data", dataOf(e)})
}

func cloudEvent(e *event.Definition, data object) object {
	return wrapper(e, "type", "eventsubtype", []string{"specversion", "id", "source"},
		[]string{"id", "source", "subject", "eventpurpose", "channel", "referencekey", "datacontenttype"},
		member{"specversion", constant("1.0")}, member{"data", data})
}

// binaryHeaders describes a CloudEvent's attributes as the headers of a Kafka record.
func binaryHeaders(e *event.Definition) object {
	var headers members
	structured := cloudEvent(e, nil)
	for _, attribute := range structured["properties"].(members) {
		if !strings.HasPrefix(attribute.name, "data") {
			headers = append(headers, member{"ce_" + attribute.name, attribute.value})
		}
	}
	required := structured["required"].([]string)
	for i := range required {
		required[i] = "ce_" + required[i]
	}
	return object{"type": "object", "properties": headers, "required": required}
}

// webhookMessage describes what [agent.Call.Body] gives when e is the last event.
func webhookMessage(a *agent.Agent, hook *project.Webhook, e *event.Definition) object {
	var bundled []object
	for _, trigger := range a.Triggers {
		if hook.CloudEvents {
			bundled = append(bundled, cloudEvent(trigger, dataOf(trigger)))
		} else {
			bundled = append(bundled, envelope(trigger))
		}
	}
	message, bundle := object{"name": e.Name}, object{"type": "array", "items": object{"anyOf": bundled}}
	switch body := objectOf(a.Bodies[hook].Plain()); {
	case hook.CloudEvents && hook.Body != nil:
		message["payload"], message["contentType"] = cloudEvent(e, body), codec.CloudEventType
	case hook.CloudEvents && a.Bundle != nil:
		message["payload"], message["contentType"] = bundle, codec.CloudEventBatchType
	case hook.CloudEvents:
		message["payload"], message["contentType"] = cloudEvent(e, dataOf(e)), codec.CloudEventType
	case hook.Body != nil:
		message["payload"] = body
	case a.Bundle != nil:
		message["payload"] = object{"allOf": []object{envelope(e), {"type": "object", "properties": object{"bundle": bundle}}}}
	default:
		message["payload"] = envelope(e)
	}
	return message
}

func webhookHeaders(signed bool) object {
	headers := members{
		{"webhook-id", text().with("description", "The same at every attempt.")},
		{"webhook-timestamp", text().with("description", "The attempt's time, in Unix seconds.")},
	}
	if signed {
		headers = append(headers, member{"webhook-signature", text().with("description", "As Standard Webhooks defines it.")})
	}
	return object{"type": "object", "properties": headers}
}
