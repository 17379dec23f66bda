package node

import (
	"fmt"

	"example.com/eddy/event"
)

// checkReplaced refuses to correct an event twice, which would count it twice.
func (n *Node) checkReplaced(submissions []Submission) (err error) {
	var seen map[uint64]bool
	for i := range submissions {
		s := &submissions[i]
		if s.Replaces == 0 || n.Place().OfID(s.Replaces) != n.Place().Own {
			continue
		}
		if s.Event.History, err = n.checkCorrection(s.Replaces, n.Place().Own); err != nil {
			return err
		} else if seen[s.Replaces] {
			return sentAgain(s.Replaces)
		}
		if seen == nil {
			seen = map[uint64]bool{}
		}
		seen[s.Replaces] = true
	}
	return nil
}

func sentAgain(id uint64) error {
	return Refuse(ErrConflict, "event %d has been sent again already: see its trail", id)
}

// checkCorrection says whether a partition may store the correction of an event of this one, and if that is history.
func (n *Node) checkCorrection(id uint64, partition int) (history bool, err error) {
	old, err := n.Event(id)
	if err != nil {
		return false, err
	}
	switch entrusted := n.tx.Get(newKey(entrustedKey).number(id)); {
	case old.Status != event.Rejected && old.Status != event.Errored:
		err = Refuse(ErrConflict, "event %d has the status %s: only one that is rejected or in error can be sent again", id, old.Status)
	case n.tx.Get(newKey(resolutionKey).number(id)) != nil:
		err = sentAgain(id)
	case entrusted != nil && numberAt(entrusted) != uint64(partition):
		err = Refuse(ErrConflict, "event %d may have been sent again under another reference, by a call that failed: repeat that correction", id)
	}
	return old.History, err
}

// Entrust begins a correction that belongs to another partition, which no third can make from then on. That one
// stores it once, however often it is submitted, and [Node.Resolve] ends it.
func (n *Node) Entrust(id uint64, partition int) (history bool, err error) {
	err = n.do(func() (err error) {
		if history, err = n.checkCorrection(id, partition); err == nil {
			n.tx.Set(newKey(entrustedKey).number(id), key(nil).number(uint64(partition)))
		}
		return err
	})
	return history, err
}

// Resolve notes the correction of an event that was entrusted to another partition.
func (n *Node) Resolve(id uint64, by Receipt, actor string) error {
	return n.do(func() error {
		if n.tx.Get(newKey(resolutionKey).number(id)) == nil {
			n.tx.Delete(newKey(entrustedKey).number(id))
			n.resolve(id, by, actor)
		}
		return nil
	})
}

func (n *Node) receiveCorrection(s *Submission, actor string) Receipt {
	if n.Place().OfID(s.Replaces) == n.Place().Own {
		receipt := n.receive(s, Sender)
		n.resolve(s.Replaces, receipt, actor)
		return receipt
	}
	k := newKey(resolutionKey).number(s.Replaces)
	if stored := n.tx.Get(k); stored != nil {
		return Receipt{ID: numberAt(stored), Status: event.Status(lastNumber(stored))}
	}
	receipt := n.receive(s, Sender)
	n.tx.Set(k, key(nil).number(receipt.ID).number(uint64(receipt.Status)))
	return receipt
}

func (n *Node) resolve(id uint64, by Receipt, actor string) {
	old, err := n.Event(id)
	if err != nil {
		return // Retention has just taken it.
	}
	n.tx.Set(newKey(resolutionKey).number(id), key(nil).number(by.ID))
	n.ledger.tally(n.tx, old.Arrival, old.Definition.Name, old.Sender().Source).Resolved++
	n.ledger.resolved[old.Definition.Name]++
	n.audit(actor, "event.resend", fmt.Sprint(id), fmt.Sprintf("as event %d, with the status %s", by.ID, by.Status))
}

// ReplacedBy returns the event as which a rejected or errored one was sent again, or 0.
func (n *Node) ReplacedBy(id uint64) (uint64, error) {
	by, err := n.store.Get(newKey(resolutionKey).number(id))
	if by == nil {
		return 0, err
	}
	return numberAt(by), nil
}
