package node

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// format is the version of all that this package stores: the keys below, their
// values, and the bodies of records.
const format = 1

// The first byte of a key says what it holds.
const (
	formatKey     = 'F' // → format
	identityKey   = 'I' // → the data folder's random name
	auditKey      = 'a' // position → AuditEntry
	bundleKey     = 'b' // agent, key → bundle
	bundleRuleKey = 'B' // agent → the fields by which its open bundles were gathered
	manifestKey   = 'c' // strategy → manifest
	deliveryKey   = 'd' // agent, id → delivery
	contentsKey   = 'C' // revision → the versions in force
	definitionKey = 'V' // kind, name, version → revision, source, rows
	revisionKey   = 'v' // revision → Revision
	memoKey       = 'M' // name → a caller's value
	usedShapeKey  = 'S' // number: an accepted event has that shape
	bundleEndKey  = 'e' // agent, time, key
	failedKey     = 'f' // agent, id
	agentKey      = 'g' // agent → AgentCounts
	lineKey       = 'h' // agent, line: it has a delivery under way
	haltedKey     = 'H' // strategy: it has been stopped at some time
	seedKey       = 'i' // table, key → the row as the project last gave it
	tokenKey      = 'k' // id → token
	waitingKey    = 'l' // agent, line, id: behind that delivery
	memberKey     = 'm' // agent, key, id → event
	listeningKey  = 'n' // → the spans in which agents were triggered by events
	cursorKey     = 'o' // name → how far a source has been read
	pauseKey      = 'p' // strategy → pause
	backlogKey    = 'q' // event → the time from which it waits in a backlog
	ledgerKey     = 'r' // day, event, source → Tally
	restartKey    = 'R' // strategy → its restarts
	shapeKey      = 's' // number → the definition that events were stored under
	rowKey        = 't' // table, key, position inverted → the row as JSON, or nothing if deleted
	stampKey      = 'T' // table, key → when and where the row was last written, in a cluster
	dueKey        = 'u' // agent, time, id
	resolutionKey = 'x' // id → the id of the event that replaced it
	entrustedKey  = 'X' // id → the partition to which its correction has been given
	pulledKey     = 'P' // → how far each partition's journal has been taken
	tideKey       = 'w' // event → tide
	wholeKey      = 'W' // → the routes whose visitors have been taken from the start
)

// key is a key being built. Each method returns a new one.
type key []byte

func newKey(kind byte, names ...string) key {
	k := key{kind}
	for _, name := range names {
		k = wire.AppendBytes(k, name)
	}
	return k
}

func (k key) clip() key             { return k[:len(k):len(k)] }
func (k key) with(b []byte) key     { return append(k.clip(), b...) }
func (k key) number(n uint64) key   { return binary.BigEndian.AppendUint64(k.clip(), n) }
func (k key) time(t event.Time) key { return k.number(uint64(t) ^ 1<<63) }

// end returns the least key above all that begin with k.
func (k key) end() key {
	for k[len(k)-1] == 0xff {
		k = k[:len(k)-1]
	}
	end := k.clone()
	end[len(end)-1]++
	return end
}

func (k key) clone() key { return append(key(nil), k...) }

func numberAt(b []byte) uint64   { return binary.BigEndian.Uint64(b) }
func lastNumber(b []byte) uint64 { return numberAt(b[len(b)-8:]) }
func timeAt(b []byte) event.Time { return event.Time(numberAt(b) ^ 1<<63) }

// nameAt returns the first name in a key.
func nameAt(k []byte) string {
	r := wire.NewReader(k[1:])
	return string(r.Bytes())
}

// present is the value of a key that says all by being there.
var present = []byte{1}

func (n *Node) setJSON(k key, v any) {
	b, err := json.Marshal(v)
	if err != nil {
		n.fail(err)
	}
	n.tx.Set(k, b)
}

// eachJSON visits the committed values under a prefix.
func eachJSON[T any](n *Node, prefix key, visit func(k []byte, v *T)) error {
	var damage error
	err := n.store.Scan(prefix, prefix.end(), false, func(k, value []byte) bool {
		v := new(T)
		if damage = json.Unmarshal(value, v); damage == nil {
			visit(k, v)
		}
		return damage == nil
	})
	if damage != nil {
		return fmt.Errorf("a stored value under %q is damaged: %w", prefix, damage)
	}
	return err
}

func (n *Node) getJSON(k key, v any) (found bool, err error) {
	value, err := n.store.Get(k)
	if value == nil {
		return false, err
	}
	if err := json.Unmarshal(value, v); err != nil {
		return false, fmt.Errorf("the stored value under %q is damaged: %w", k, err)
	}
	return true, nil
}
