package node

// Memos are values by name that the node stores for its callers. A nil one deletes.
type Memos map[string][]byte

func (n *Node) setMemos(memos Memos) {
	for name, value := range memos {
		if k := newKey(memoKey).with([]byte(name)); value == nil {
			n.tx.Delete(k)
		} else {
			n.tx.Set(k, value)
		}
	}
}

// Remember stores memos, in one write with an entry of the audit log.
func (n *Node) Remember(memos Memos, actor, action, target, detail string) error {
	return n.do(func() error {
		if n.setMemos(memos); action != "" {
			n.audit(actor, action, target, detail)
		}
		return nil
	})
}

// Memos visits those whose names begin with a prefix, in order or in reverse. The value is lent.
func (n *Node) Memos(prefix string, reverse bool, visit func(name string, value []byte) bool) error {
	from := newKey(memoKey).with([]byte(prefix))
	return n.store.Scan(from, from.end(), reverse, func(k, value []byte) bool { return visit(string(k[1:]), value) })
}
