package project

import (
	"encoding/json"
	"slices"
	"strings"
)

// An object is a piece of JSON Schema.
type object = map[string]any

// scalarTypes are what an editor may take text for, since scalars are read as written.
var scalarTypes = []string{"string", "number", "boolean"}

// JSONSchema returns the JSON Schema (draft 7) of one definition, for editors.
// It knows each document's structure, and nothing that takes two documents to see.
func JSONSchema() []byte {
	definitions := object{}
	for _, s := range grammar {
		definitions[anchor(s.name)] = s.jsonSchema()
	}
	var byKind []object
	for _, kind := range kinds {
		byKind = append(byKind, object{"if": keyIs("kind", kind), "then": ref(kind)})
	}
	definitions["definition"] = object{
		"type": "object", "required": []string{"kind"}, "allOf": byKind,
		"properties": object{"kind": object{"description": "What the document defines.", "enum": kinds}},
	}
	schema, _ := json.MarshalIndent(object{ // Maps, lists and scalars cannot fail.
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "An Eddy definition",
		"if": object{"type": "null"}, "else": ref("definition"), "definitions": definitions,
	}, "", "  ")
	return append(schema, '\n')
}

func anchor(section string) string {
	return strings.NewReplacer(" ", "-", "'", "").Replace(section)
}

func ref(section string) object { return object{"$ref": "#/definitions/" + anchor(section)} }

func has(keys ...string) object { return object{"type": "object", "required": keys} }

func keyIs(key string, values ...string) object {
	return object{"type": "object", "required": []string{key}, "properties": object{key: object{"enum": values}}}
}

func (s *section) jsonSchema() object {
	properties, needed, rules := object{}, []string{}, []object{}
	for _, k := range s.keys {
		properties[k.name] = object{"description": k.doc, "allOf": []object{k.form.jsonSchema()}}
		if k.only == nil {
			if k.required {
				needed = append(needed, k.name)
			}
			continue
		}
		variants := slices.Clone(k.only)
		if s.key(s.by).form == fieldType {
			for _, v := range k.only {
				variants = append(variants, v+"?")
			}
		}
		rule := object{"if": keyIs(s.by, variants...), "else": object{"properties": object{k.name: false}}}
		if k.required {
			rule["then"] = has(k.name)
		}
		rules = append(rules, rule)
	}
	for i, a := range s.atMostOne {
		for _, b := range s.atMostOne[:i] {
			rules = append(rules, object{"not": has(b, a)})
		}
	}
	if s.atLeastOne != nil {
		var choices []object
		for _, k := range s.atLeastOne {
			choices = append(choices, has(k))
		}
		rules = append(rules, object{"anyOf": choices})
	}
	schema := object{"type": "object", "properties": properties, "required": needed, "additionalProperties": false}
	if len(rules) > 0 {
		schema["allOf"] = rules
	}
	if s.doc != "" {
		schema["description"] = s.doc
	}
	return schema
}

func (f *form) jsonSchema() object {
	var choices []object
	switch {
	case f.anything:
		return object{}
	case f.document:
		return ref("definition")
	case f.schema != nil:
		choices = append(choices, f.schema)
	case f.values != nil:
		choices = append(choices, object{"enum": f.values})
	case f.formula:
		choices = append(choices, object{"type": slices.Concat(scalarTypes, []string{"null"})})
	case f.scalar:
		choices = append(choices, object{"type": scalarTypes})
	case f.item != nil:
		items := object{"type": "array", "items": f.item.jsonSchema()}
		if f.filled {
			items["minItems"] = 1
		}
		if choices = append(choices, items); f.single {
			choices = append(choices, items["items"].(object))
		}
	case f.entry != nil:
		entries := object{"type": "object", "additionalProperties": f.entry.jsonSchema()}
		if f.filled {
			entries["minProperties"] = 1
		}
		if f.name != nil {
			entries["propertyNames"] = f.name.jsonSchema()
		}
		return entries
	}
	if f.env && f.values != nil {
		choices = append(choices, object{"type": "string", "pattern": variable.String()})
	}
	for _, name := range f.sections {
		choices = append(choices, ref(name))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return object{"anyOf": choices}
}
