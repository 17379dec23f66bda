package node

import "example.com/eddy/event"

// Internal reports whether a strategy or an agent of the project makes events of d.
func (n *Node) Internal(d *event.Definition) bool { return n.engine.Internal(d) }
