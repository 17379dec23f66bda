package codec

import (
	"unicode"
	"unicode/utf8"

	"example.com/eddy/event"
)

// A rank is how well a name in the input fits a field. The best one wins.
type rank uint8

const (
	unmatched rank = iota
	// A field with a `column` also answers to its own name in JSON, which is how Eddy writes it.
	looseOwnName
	exactOwnName
	loose
	exact
)

// A match is the fields that one name in the input fills.
type match struct {
	slots []int // Several if fields share a `column`.
	rank  rank
	// torn is set if the name loosely fits fields that are spelled differently.
	torn bool
}

// names matches names in the input to the fields of one schema.
type names struct {
	byRank [exact + 1]map[string]match
	folded []byte
}

func inputName(f *event.Field) string {
	if f.Column != "" {
		return f.Column
	}
	return f.Name
}

func newNames(schema event.Schema) names {
	var n names
	add := func(r rank, key string, slot int) {
		if n.byRank[r] == nil {
			n.byRank[r] = map[string]match{}
		}
		m := n.byRank[r][key]
		m.slots, m.rank = append(m.slots, slot), r
		m.torn = m.torn || inputName(&schema[m.slots[0]]) != inputName(&schema[slot])
		n.byRank[r][key] = m
	}
	for slot := range schema {
		f := &schema[slot]
		add(exact, inputName(f), slot)
		if folded := fold(inputName(f)); folded != "" {
			add(loose, folded, slot)
		}
		if f.Column != "" {
			add(exactOwnName, f.Name, slot)
			add(looseOwnName, fold(f.Name), slot)
		}
	}
	return n
}

// find returns the fields that name fills, at a rank of least or better.
func (n *names) find(name string, least rank) match {
	if m, ok := n.byRank[exact][name]; ok {
		return m
	}
	if m, ok := n.byRank[exactOwnName][name]; ok && least <= exactOwnName {
		return m
	}
	n.folded = appendFolded(n.folded[:0], name)
	if m, ok := n.byRank[loose][string(n.folded)]; ok || least > looseOwnName {
		return m
	}
	return n.byRank[looseOwnName][string(n.folded)]
}

func fold(name string) string { return string(appendFolded(nil, name)) }

// appendFolded appends name without what loose matching ignores.
func appendFolded(b []byte, name string) []byte {
	for _, r := range name {
		if r != '_' && r != '-' && r != '\uFEFF' && !unicode.IsSpace(r) {
			b = utf8.AppendRune(b, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return b
}
