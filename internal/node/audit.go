package node

import (
	"cmp"
	"encoding/json"

	"example.com/eddy/event"
)

// ServerActor is the actor and author of what the server does by itself.
const ServerActor = "eddy"

// AuditEntry is one change, or one action of an operator. Entries are kept for ever.
type AuditEntry struct {
	ID     uint64
	Time   event.Time
	Actor  string
	Action string
	Target string
	Detail string
}

// audit records an action in the commit that carries it out.
func (n *Node) audit(actor, action, target, detail string) {
	entry := AuditEntry{n.engine.NextID(), n.engine.Now(), actor, action, target, detail}
	n.setJSON(newKey(auditKey).number(entry.ID), entry)
}

// auditOnce is audit for what every partition does.
func (n *Node) auditOnce(actor, action, target, detail string) {
	if n.Place().Leads() && actor != "" {
		n.audit(actor, action, target, detail)
	}
}

// Audit records an action that has changed nothing in the node.
func (n *Node) Audit(actor, action, target, detail string) error {
	return n.do(func() error { n.audit(actor, action, target, detail); return nil })
}

// AuditLog visits the entries, newest first from a cursor, which is an entry's ID or 0.
func (n *Node) AuditLog(before uint64, visit func(AuditEntry) bool) error {
	prefix := newKey(auditKey)
	to := prefix.end()
	if before != 0 {
		to = prefix.number(before)
	}
	var damage error
	err := n.store.Scan(prefix, to, true, func(_, value []byte) bool {
		var entry AuditEntry
		damage = json.Unmarshal(value, &entry)
		return damage == nil && visit(entry)
	})
	return cmp.Or(err, damage)
}
