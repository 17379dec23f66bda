package node

import (
	"bytes"
	"encoding/json"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// Every partition of a cluster has all tokens and all rows. Whichever writes one shares it, as a record that the others
// take. Of two writes to a row that cross on their way, the one with the later stamp wins everywhere.

// A shared record is a table's name, the key, the stamp's time and the row; or no name, a token's hash and the token.
func (n *Node) share(body []byte) {
	n.outbox.lastShared.Store(n.mark(shared, body))
}

func (n *Node) shareToken(hash digest, t Token) {
	if n.putToken(hash, t); n.Place().Divided() {
		text, _ := json.Marshal(t) // It is strings and numbers.
		n.share(wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(nil, ""), hash[:]), text))
	}
}

func (n *Node) shareRow(t *strategy.Table, k []byte, row []event.Value) {
	if !n.Place().Divided() {
		return
	}
	stampAt, written := newKey(stampKey, t.Name).with(k), n.engine.Now()
	if last := n.tx.Get(stampAt); last != nil { // It comes after all that it has seen, whatever the clocks say.
		written = max(written, timeAt(last)+1)
	}
	n.tx.Set(stampAt, stampOf(written, n.Place().Own))
	n.share(wire.AppendBytes(wire.AppendTime(wire.AppendBytes(wire.AppendBytes(nil, t.Name), k), written), encodeRow(t, row)))
}

func stampOf(written event.Time, partition int) key {
	return key(nil).time(written).number(uint64(partition))
}

func (n *Node) takeShared(body []byte, from int) {
	r := wire.NewReader(body)
	name, k := r.Str(), r.Bytes()
	if name == "" {
		var t Token
		if err := json.Unmarshal(r.Bytes(), &t); err != nil || len(k) != len(digest{}) {
			n.fail(wire.ErrDamaged)
		} else {
			n.putToken(digest(k), t)
		}
		return
	}
	t, stamp := n.engine.Table(name), stampOf(r.Time(), from)
	if t == nil {
		return
	}
	row, err := rowDecoder(t)(r.Bytes())
	if err == nil && row != nil { // The table may have another key by now.
		k, err = t.KeyOf(row)
	}
	if stampAt := newKey(stampKey, t.Name).with(k); err != nil {
		n.log.Warn("a row that another partition wrote just before a change does not fit its table: write it again", "table", t.Name)
	} else if bytes.Compare(stamp, n.tx.Get(stampAt)) > 0 {
		n.tx.Set(stampAt, stamp)
		n.writeVersion(t, bytes.Clone(k), row, n.mark(tick, nil))
	}
}
