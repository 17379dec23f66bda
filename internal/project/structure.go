package project

import (
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/internal/suggest"
)

// reject reports a mistake in a value, which reads as absent from then on.
func (l *loader) reject(n *node, message, fix string) {
	n.bad = true
	switch {
	case n.shape == scalarShape && !n.isEmpty():
		l.At(n.Text, message, fix)
	case n.shape == mapShape && !n.flow && len(n.keys) > 0:
		l.At(n.keys[0], message, fix)
	default:
		l.Add(n.Pos, 1, message, fix)
	}
}

// conformDocument holds a definition to the section of its kind, which it sets unless the kind is unknown.
func (l *loader) conformDocument(n *node) {
	if n.shape != mapShape {
		l.reject(n, "a definition is a map with a kind and a name", "start with two lines such as kind: event and name: Payment, and put --- between definitions")
		return
	}
	kind := n.written("kind")
	for i, k := range n.keys {
		if kind == nil && suggest.Closest(k.Value, []string{"kind"}) != "" && slices.Contains(kinds, n.items[i].Value) {
			kind = n.items[i] // The key is reported with the others.
		}
	}
	switch {
	case kind == nil:
		l.reject(n, "this definition has no kind", "add kind: with one of "+list(kinds, "or"))
		return
	case kind.bad:
		return
	case !slices.Contains(kinds, kind.Value):
		l.reject(kind, quote(kind.Value)+" is not a kind of definition", suggest.Fix(kind.Value, kinds))
		if kind.Value, kind.bad = suggest.Closest(kind.Value, kinds), false; kind.Value == "" {
			return
		}
	}
	l.conformKeys(n, sectionNamed(kind.Value))
}

// conform holds the value of the key owner to its form.
func (l *loader) conform(n *node, f *form, owner Text) {
	n.step = f.step
	switch {
	case n.bad || f.anything:
	case n.isEmpty():
		n.bad = true
		l.reportEmpty(n, f, owner)
	case !f.allows(n.shape):
		l.reportShape(n, f, owner)
	case n.shape == listShape:
		l.conformList(n, f, owner)
	case f.single:
		l.conform(n, f.item, owner)
	case n.shape == scalarShape:
		l.conformScalar(n, f, owner)
	case f.document:
		l.conformDocument(n)
	case f.entry != nil:
		l.conformEntries(n, f, owner)
	default:
		if s := l.choose(n, f); s != nil {
			l.conformKeys(n, s)
		}
	}
}

func (l *loader) reportEmpty(n *node, f *form, owner Text) {
	fix := "give it " + f.noun
	switch {
	case n.idleAnchor:
		fix = "YAML takes what starts with & for an anchor: put the value in quotes"
	case f.item != nil && !f.filled:
		fix += ", or [] for none"
	}
	if n.Pos.Line > owner.Pos.Line {
		l.Add(n.Pos, 1, "an item of "+owner.Value+" is empty", fix)
		return
	}
	l.At(owner, owner.Value+" has no value", fix)
}

func (l *loader) reportShape(n *node, f *form, owner Text) {
	found, fix := [...]string{quote(n.Value), "a list", "a map"}[n.shape], ""
	if n.shape == scalarShape && n.Pos.File.secret[n.Pos.Line] {
		found = "text"
	}
	switch {
	case f.formula && n.flow:
		fix = "YAML reads the brackets itself: put the whole expression in single quotes"
	case f.item != nil && f.item.allows(n.shape):
		fix = `start each item with "- ", or put them in [ ]`
	case f.entry != nil && n.shape == listShape:
		fix = `write Name: value on each line, without "- "`
	case f.allows(mapShape) && n.shape == scalarShape && strings.Contains(n.Value, ":"):
		fix = "a key needs a space after its colon"
	case len(f.sections) == 1:
		fix = "its keys are " + list(sectionNamed(f.sections[0]).names(), "and")
	case f.sections != nil:
		fix = "start it with one of " + list(f.heads(), "or") + ", and a colon"
	}
	l.reject(n, fmt.Sprintf("%s takes %s here, not %s", owner.Value, f.noun, found), fix)
}

func (l *loader) conformScalar(n *node, f *form, owner Text) {
	if f.formula && l.formulaTrap(n) {
		return
	}
	if strings.Contains(n.Value, "${") && !f.prose {
		switch at := variable.FindStringIndex(n.Value); {
		case f.env && strings.Contains(variable.ReplaceAllString(n.Value, ""), "${"):
			l.reject(n, "this ${ does not start a variable", "write ${NAME}, with letters, digits and _ in the name")
			return
		case f.env:
			return
		case at != nil:
			n.bad = true
			l.Within(n.Text, at[0], at[1]-at[0], "environment variables are expanded only in a connection's settings", "write the value itself; a topic can differ by environment through stages")
			return
		}
	}
	switch {
	case f.values != nil && !slices.Contains(f.values, n.Value):
		l.reject(n, fmt.Sprintf("%s cannot be %s", owner.Value, quote(n.Value)), suggest.Fix(n.Value, f.values))
	case n.Value == "" && f.check == nil && !f.prose && !f.env, n.Value == "" && f == zone:
		l.reject(n, owner.Value+" is empty", "give it "+f.noun)
	case f.check != nil:
		if err := f.check(n.Value); err != nil {
			message, fix := explain(err)
			l.reject(n, message, fix)
		}
	}
}

func (l *loader) conformList(n *node, f *form, owner Text) {
	if f.filled && len(n.items) == 0 {
		l.reject(n, owner.Value+" is empty", "give it "+f.noun)
	}
	seen := map[string]bool{}
	for i, item := range n.items {
		if f.item.formula && n.flow && i+1 < len(n.items) && item.plain && isUnfinished(item.Value) {
			n.bad = true
			l.reportSplit(item)
			return
		}
		if l.conform(item, f.item, owner); f.distinct && !item.bad {
			if seen[item.Value] {
				l.reject(item, fmt.Sprintf("%s lists %s twice", owner.Value, item.Value), "remove one")
			}
			seen[item.Value] = true
		}
	}
}

func (l *loader) conformEntries(n *node, f *form, owner Text) {
	if f.filled && len(n.items) == 0 && !n.partial {
		l.reject(n, owner.Value+" is empty", "give it "+f.noun)
	}
	for i, name := range n.keys {
		if l.conform(n.items[i], f.entry, name); f.name == nil {
			continue
		}
		if err := f.name.check(name.Value); err != nil {
			message, fix := explain(err)
			l.At(name, message, fix)
			n.items[i].bad = true
		}
	}
}

// heads returns the keys that tell a form's sections apart.
func (f *form) heads() (heads []string) {
	for _, name := range f.sections {
		heads = append(heads, sectionNamed(name).keys[0].name)
	}
	return heads
}

// choose finds which of a form's sections a map is, or reports why it is none.
func (l *loader) choose(n *node, f *form) *section {
	if len(f.sections) == 1 {
		return sectionNamed(f.sections[0])
	}
	heads := f.heads()
	var found []Text
	for _, k := range n.keys {
		if slices.Contains(heads, k.Value) {
			found = append(found, k)
		}
	}
	if len(found) == 1 {
		return sectionNamed(f.sections[slices.Index(heads, found[0].Value)])
	}
	if len(found) > 1 {
		n.bad = true
		l.At(found[1], fmt.Sprintf("%s cannot have both %s and %s", f.noun, found[0].Value, found[1].Value), fmt.Sprintf(`start the next one with "- %s:"`, found[1].Value))
		return nil
	}
	for _, k := range n.keys {
		if i := slices.IndexFunc(grammar, func(s *section) bool { return s.keys[0].name == k.Value && s.isStep() }); i >= 0 {
			n.bad = true
			l.At(k, fmt.Sprintf("%s cannot be %s", f.noun, article(grammar[i].name)), "use "+list(heads, "or"))
			return nil
		}
	}
	for _, k := range n.keys {
		if head := suggest.Closest(k.Value, heads); head != "" && homesOf(k.Value) == nil {
			return sectionNamed(f.sections[slices.Index(heads, head)]) // The key is reported with the others.
		}
	}
	fix := "add the one that is meant"
	if len(n.keys) > 0 && homesOf(n.keys[0].Value) != nil {
		fix += `; if these keys belong to the item above, remove the "- "`
	}
	l.reject(n, fmt.Sprintf("%s needs one of %s", f.noun, list(heads, "or")), fix)
	return nil
}

func (s *section) isStep() bool {
	return strings.HasSuffix(s.name, " step") || strings.HasSuffix(s.name, " action")
}

// homesOf returns the sections that have a key.
func homesOf(key string) (homes []string) {
	for _, s := range grammar {
		if s.key(key) != nil && !strings.HasSuffix(s.name, stageSuffix) {
			homes = append(homes, article(s.name))
		}
	}
	return homes
}

func (l *loader) conformKeys(n *node, s *section) {
	n.section = s
	var unknown []Text
	for i, written := range n.keys {
		k := s.key(written.Value)
		if k == nil {
			if k = l.misspelt(n, i, s); k == nil {
				unknown = append(unknown, written)
				n.items[i].bad = true
				continue
			}
		}
		l.conform(n.items[i], k.form, n.keys[i])
	}
	l.conformAtMostOne(n, s)
	subject, missing := l.conformVariant(n, s)
	if s.atLeastOne != nil && !slices.ContainsFunc(s.atLeastOne, n.has) {
		missing = append(missing, list(s.atLeastOne, "or"))
	}
	// An unknown key is most often the missing one under another name, so they share a message.
	for _, k := range unknown {
		l.reportUnknown(k, s, missing)
	}
	if missing != nil && unknown == nil && !n.partial {
		fix := ""
		if k := s.key(missing[0]); k != nil && k.need == "" {
			sentence, _, _ := strings.Cut(strings.ReplaceAll(k.doc, "`", ""), ". ")
			fix = fmt.Sprintf("add %s: %s%s", k.name, strings.ToLower(sentence[:1]), strings.TrimSuffix(sentence[1:], "."))
		}
		for i, name := range missing {
			if k := s.key(name); k != nil && k.need != "" {
				missing[i] = fmt.Sprintf("%s (%s)", k.need, name)
			}
		}
		l.reject(n, fmt.Sprintf("%s needs %s", article(subject), list(missing, "and")), fix)
		n.bad = false
	}
	n.partial = n.partial || missing != nil || unknown != nil
}

// misspelt reports a key that is a slip away from one that n lacks, and reads it as that one.
func (l *loader) misspelt(n *node, i int, s *section) *key {
	written := n.keys[i]
	meant := suggest.Closest(written.Value, s.names())
	if meant == "" || n.has(meant) || homesOf(written.Value) != nil {
		return nil
	}
	l.At(written, fmt.Sprintf("%s has no key %s", article(s.name), quote(written.Value)), fmt.Sprintf("did you mean %s?", meant))
	k := s.key(meant)
	n.keys[i].Value = meant
	n.items[i].bad = n.items[i].bad || !k.form.allows(n.items[i].shape)
	return k
}

// maxHomes is how many places a fix names for a key before it lists the right keys instead.
const maxHomes = 3

func (l *loader) reportUnknown(k Text, s *section, missing []string) {
	fix := suggest.Fix(k.Value, s.names())
	homes := homesOf(k.Value)
	for _, outer := range s.keys {
		if f := outer.form; len(f.sections) == 1 && !f.scalar && sectionNamed(f.sections[0]).key(k.Value) != nil {
			homes = []string{outer.name + ", one level down"}
		}
	}
	if homes != nil && len(homes) <= maxHomes {
		fix = fmt.Sprintf("%s belongs in %s", k.Value, list(homes, "or"))
	} else if missing != nil {
		fix = ""
	}
	if missing != nil {
		fix = strings.TrimPrefix(fix+"; this one needs "+list(missing, "and"), "; ")
	}
	l.At(k, fmt.Sprintf("%s has no key %s", article(s.name), quote(k.Value)), fix)
}

func (l *loader) conformAtMostOne(n *node, s *section) {
	first := ""
	for i, k := range n.keys {
		switch {
		case !slices.Contains(s.atMostOne, k.Value):
		case first == "":
			first = k.Value
		default:
			n.items[i].bad = true
			l.At(k, fmt.Sprintf("%s cannot have both %s and %s", article(s.name), first, k.Value), "keep one of them")
		}
	}
}

// conformVariant reports the keys that do not suit a window's kind or a field's type.
// It returns what n is, such as "sliding window", and the keys that it lacks.
func (l *loader) conformVariant(n *node, s *section) (subject string, missing []string) {
	subject = s.name
	noun := strings.TrimSuffix(s.name, " step")
	variant := strings.TrimSuffix(n.text(s.by).Value, "?")
	if variant != "" {
		subject = variant + " " + noun
	}
	for _, k := range s.keys {
		switch value := n.written(k.name); {
		case value == nil && k.required && k.suits(variant):
			missing = append(missing, k.name)
		case value != nil && variant != "" && !k.suits(variant):
			n.partial = true
			if !value.bad {
				value.bad = true
				l.At(n.key(k.name), fmt.Sprintf("%s has no %s", article(subject), k.name), fmt.Sprintf("%s is for %s %ss", k.name, list(k.only, "and"), noun))
			}
		}
	}
	return subject, missing
}
