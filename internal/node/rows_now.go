package node

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// RowsNow returns what finds the row that a key would have if def, from which t was compiled, were applied now. It runs beside the loop.
func (n *Node) RowsNow(t *strategy.Table, def *project.Table) (find func(key []byte) ([]event.Value, error), err error) {
	revised := &revisedTable{}
	if live := n.Project().Table(t.Name); live == nil || live.Definition() != def.Definition() {
		if revised, err = reviseTable(n.store.Scan, t, def.Rows); err != nil {
			return nil, Refuse(ErrInvalid, "%v", err)
		}
	}
	stored, decode, before := pastOf(n.store.Scan, t), rowDecoder(t), n.Head()+1
	return func(k []byte) ([]event.Value, error) {
		if value := revised.versions[string(k)]; value != nil {
			return decode(value)
		}
		past, err := stored(k, before)
		return past.row.Items(), err
	}, nil
}
