package starter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// minBareDates is how many values such as 20260304 show a date where the name does not.
const minBareDates = 20

// A model is the event that a survey calls for.
type model struct {
	name    string
	dialect codec.Dialect
	fields  []*field
	leaves  []*field // The single values, at any depth.
	doubts  []string

	id, time, reference *field
	// key and amount are the starter strategy's, and may lie in objects.
	key, amount *field
}

type field struct {
	*column
	parent              *field
	name                string
	kind                event.Kind
	optional, sensitive bool
	format              string
	timeOfDay           *field   // Of a time that is only a date.
	fields              []*field // Of an object.
	items               *field   // Of a list.
}

// String returns the field as an expression names it, and "" for nil.
func (f *field) String() string {
	switch {
	case f == nil:
		return ""
	case f.parent == nil:
		return f.name
	case f.parent.items == f:
		return f.parent.String()
	}
	return f.parent.String() + "." + f.name
}

// inputPath returns its name in the file, after those of the objects around it.
func (f *field) inputPath() string {
	if f.parent == nil {
		return f.column.name
	}
	return f.parent.inputPath() + " " + f.column.name
}

func (f *field) inList() bool {
	return f.parent != nil && (f.parent.kind == event.KindList || f.parent.inList())
}

func (m *model) doubt(f *field, format string, args ...any) {
	m.doubts = append(m.doubts, f.String()+" "+fmt.Sprintf(format, args...))
}

func newModel(s *survey, order codec.DateOrder) (*model, error) {
	m := &model{dialect: s.Dialect}
	if s.Columns != nil {
		nest(&s.root)
	} else if wrapped := wrappedRecords(&s.root); wrapped != nil {
		return nil, fmt.Errorf("its one object wraps the records in an array named %q: give the array alone, as `jq '.[%[1]q]'` prints it", wrapped.name)
	}
	if m.fields = m.fieldsOf(&s.root, nil, s.Columns != nil); len(m.fields) == 0 {
		return nil, errors.New("its records have no values that a field could hold")
	}
	if err := errors.Join(m.settleDecimalMark(), m.settleFormats(order)); err != nil {
		return nil, err
	}
	m.chooseRoles()
	return m, nil
}

// wrappedRecords returns the list of a file that is one object around its records, or nil.
func wrappedRecords(root *column) *column {
	for _, c := range root.members {
		if root.objects == 1 && c.item != nil && c.item.objects > 0 && len(c.item.members) >= len(root.members) {
			return c
		}
	}
	return nil
}

// nest gathers the columns Address.City and Address.Zip in an object.
func nest(c *column) {
	outer := func(m *column) string {
		if name, rest, _ := strings.Cut(m.name, "."); m.place == 0 && plainName.MatchString(name) && rest != "" && rest[0] != ' ' {
			return name
		}
		return ""
	}
	groups := map[string][]*column{}
	for _, m := range c.members {
		groups[outer(m)] = append(groups[outer(m)], m)
	}
	var members []*column
	for _, m := range c.members {
		name := outer(m)
		group := groups[name]
		if name == "" || len(group) < 2 || slices.ContainsFunc(groups[""], func(other *column) bool { return codec.SameName(other.name, name) }) {
			members = append(members, m)
		} else if m == group[len(group)-1] {
			object := &column{name: name, members: group}
			for _, inner := range group {
				inner.name, object.objects = inner.name[len(name)+1:], max(object.objects, inner.count())
			}
			if object.objects < c.objects { // In which rows it is missing is not known.
				object.objects, object.nulls = c.objects, 1
			}
			nest(object)
			members = append(members, object)
		}
	}
	c.members = members
}

// fieldsOf returns an object's fields. If its members are cells, any of them can be read as text.
func (m *model) fieldsOf(c *column, parent *field, cells bool) (fields []*field) {
	var taken []string
	for i, member := range c.members {
		if member.name == "" && (member.place == 0 || member.count() == 0) {
			continue
		}
		f := &field{column: member, parent: parent, name: fieldName(member.name, i+1, taken), optional: member.count() < c.objects || member.nulls > 0}
		if m.shape(f, cells) {
			fields, taken = append(fields, f), append(taken, f.name)
		}
	}
	return fields
}

// shape gives f its type, and reports whether any fits.
func (m *model) shape(f *field, cell bool) bool {
	switch c := f.column; {
	case c.count() == c.filled && len(c.members) == 0:
		m.leaves = append(m.leaves, f)
		m.typeScalar(f)
		return true
	case c.count() == c.objects:
		f.kind = event.KindObject
		if f.fields = m.fieldsOf(c, f, false); len(f.fields) > 0 {
			return true
		}
	case c.count() == c.lists:
		f.kind, f.items = event.KindList, &field{column: c.item, parent: f, optional: c.item.nulls > 0}
		if m.shape(f.items, false) {
			return true
		}
	}
	if f.kind, f.items = event.KindString, nil; !cell {
		m.doubt(f, "has no one shape, and is left out. It is still stored with each event.")
	}
	return cell
}

func (m *model) typeScalar(f *field) {
	c, name := f.column, f.inputPath()
	namedTime, namedAmount := timeName.of(c.name), amountName.of(c.name)
	namedCode := codeName.of(c.name) || rank(name, referenceNames) > 0 && !namedAmount
	f.kind = event.KindString
	switch {
	case c.dated.all() && (!c.number.all() || namedTime || !namedCode && !namedAmount && !secretName.of(name) && c.filled >= minBareDates):
		f.kind = event.KindTime
	case namedTime && c.seconds.recent():
		f.kind, f.format = event.KindTime, "unix"
	case namedTime && c.millis.recent():
		f.kind, f.format = event.KindTime, "unix_ms"
	case c.truth.all() && c.number.hits == 0 && (c.trueFalse || c.yes && c.no):
		f.kind = event.KindBool
	// One in ten long numbers has a right check digit by chance.
	case secretName.of(name) && (!c.number.all() || !c.fraction) || 3*c.account.hits > c.account.misses:
		f.sensitive = true
	case c.number.all() && namedCode && c.marked && !c.fraction && !c.code && !c.quoted && !c.comma.all():
		f.kind = event.KindInt // 14075.0 is what a data frame makes of an id, and must equal 14075.
	case namedCode || c.code && !namedAmount:
	case c.number.all() && (namedAmount || c.marked):
		f.kind = event.KindDecimal
	case c.number.all() && !c.quoted:
		f.kind = event.KindInt
	case c.float.all() && c.marked:
		f.kind = event.KindFloat
	case c.dated.most() && !c.number.most():
		m.doubt(f, "is a string, as line %d has no time in it. If that is a mistake in the file, make it a time.", c.dated.missLine)
	case !c.number.all() && c.number.misses > 0 && (namedAmount && c.number.hits > 0 || rank(c.name, amountNames) == len(amountNames) || c.fraction && c.number.misses*10 < c.number.hits && !codeName.of(name)):
		m.doubt(f, "is a string, as line %d has no number in it. If that is a mistake in the file, make it a decimal.", c.number.missLine)
	}
}

// best returns the first of the fields outside lists with the highest score above 0, or nil.
func (m *model) best(score func(*field) int) (best *field) {
	most := 0
	for _, f := range m.leaves {
		if n := score(f); n > most && !f.inList() {
			best, most = f, n
		}
	}
	return best
}

func (m *model) chooseRoles() {
	names := func(f *field) bool { return f.filled > 0 && (f.kind == event.KindString || f.kind == event.KindInt) }
	when := func(holds bool, score int) int {
		if holds {
			return score
		}
		return 0
	}
	m.id = m.best(func(f *field) int { return when(f.parent == nil && names(f), idRank(f.column.name)) })
	if m.id != nil && m.id.repeatLine > 0 {
		m.doubt(m.id, "is not the id: line %d repeats one in a different row, which would be dropped as a duplicate.", m.id.repeatLine)
		m.id = nil
	}
	m.time = m.best(func(f *field) int {
		return when(f.parent == nil && f.kind == event.KindTime && !otherTimeName.of(f.column.name), 1+rank(f.column.name, timeNames)+when(!f.optional, len(timeNames)+1))
	})
	if m.time == nil {
		m.doubts = append(m.doubts, "No field holds a time that can be read, so windows go by arrival: eddy run takes the whole file at one instant.")
	} else if m.time.optional {
		m.doubt(m.time, "is missing from some rows, which are timed by their arrival. To reject them, make it required.")
	}
	if m.time != nil && !m.time.colon && !strings.HasPrefix(m.time.format, "unix") {
		m.chooseTimeOfDay()
	}
	m.key = m.best(func(f *field) int {
		return when(names(f) && f != m.id, 2*rank(f.inputPath(), referenceNames)+when(f.sensitive, 1))
	})
	if m.key != nil && m.key.parent == nil {
		m.reference = m.key
	}
	m.amount = m.best(func(f *field) int { return when(f.kind == event.KindDecimal, rank(f.inputPath(), amountNames)) })
}

// chooseTimeOfDay takes a column only if it is named as a time, which a length is not, and can belong to no other date.
func (m *model) chooseTimeOfDay() {
	var clocks, fitting []*field
	for i, f := range m.fields {
		if f.kind != event.KindString || f.sensitive || !f.clock.all() {
			continue
		}
		// One between two dates goes with the first.
		beside := m.fields[max(i-1, 0):min(i+2, len(m.fields))]
		date := slices.IndexFunc(beside, func(f *field) bool { return f.kind == event.KindTime })
		if clocks = append(clocks, f); clockName.of(f.column.name) && (date < 0 || beside[date] == m.time) {
			fitting = append(fitting, f)
		}
	}
	if len(fitting) == 1 {
		m.time.timeOfDay = fitting[0]
		m.doubt(fitting[0], "is taken as the time of day of %s.", m.time)
	} else if len(clocks) > 0 {
		m.doubt(clocks[0], "is not part of the event's time, which comes from %s alone. If it should be, give %[1]s `timeOfDay: %s`.", m.time, clocks[0])
	}
}
