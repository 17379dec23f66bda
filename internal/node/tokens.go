package node

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"example.com/eddy/event"
)

// Role is what a token may do. From Viewer on, each may do all that those before it may.
type Role uint8

// The roles.
const (
	SenderRole Role = iota
	Viewer
	Operator
	Author
	Admin
)

// RoleNames are the roles as users write them.
var RoleNames = []string{"sender", "viewer", "operator", "author", "admin"}

// String returns the role's name.
func (r Role) String() string { return RoleNames[r] }

// Token is who a secret stands for. Of the secret, only a hash is stored.
type Token struct {
	// Name is unique, revoked tokens included, so that the audit log is never ambiguous.
	Name string
	Role Role
	// Source is the only one that a sender may send as, if it is not "".
	Source  string
	Created event.Time
	Revoked bool
}

type digest [sha256.Size]byte

type tokens struct {
	mu     sync.RWMutex
	byHash map[digest]Token
}

func (n *Node) loadTokens() error {
	n.tokens.byHash = map[digest]Token{}
	return eachJSON(n, newKey(tokenKey), func(k []byte, t *Token) { n.tokens.byHash[digest(k[1:])] = *t })
}

// Authenticate returns the token that a secret stands for, unless it is unknown or revoked.
func (n *Node) Authenticate(secret string) (t Token, ok bool) {
	n.tokens.mu.RLock()
	defer n.tokens.mu.RUnlock()
	t, ok = n.tokens.byHash[sha256.Sum256([]byte(secret))]
	return t, ok && !t.Revoked
}

// Tokens returns all tokens, oldest first.
func (n *Node) Tokens() []Token {
	n.tokens.mu.RLock()
	defer n.tokens.mu.RUnlock()
	return slices.SortedFunc(maps.Values(n.tokens.byHash), func(a, b Token) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Name, b.Name))
	})
}

// NewSecret returns a secret with 130 random bits.
func NewSecret() string { return "eddy_" + rand.Text() }

// CreateToken makes a secret stand for t.
func (n *Node) CreateToken(actor string, t Token, secret string) error {
	if t.Source != "" && t.Role != SenderRole {
		return Refuse(ErrInvalid, "only a sender can be bound to a source")
	}
	return n.do(func() error {
		hash := digest(sha256.Sum256([]byte(secret)))
		for other, existing := range n.tokens.byHash {
			if existing.Name == t.Name || other == hash {
				return Refuse(ErrConflict, "the token %s has that name or secret already: choose another", existing.Name)
			}
		}
		t.Created, t.Revoked = n.engine.Now(), false
		n.shareToken(hash, t)
		detail := "role " + t.Role.String()
		if t.Source != "" {
			detail += fmt.Sprintf(", source %q", t.Source)
		}
		n.audit(actor, "token.create", t.Name, detail)
		return nil
	})
}

// RevokeToken ends a token at once. The last admin's cannot be ended.
func (n *Node) RevokeToken(actor, name string) error {
	return n.do(func() error {
		all := n.Tokens()
		for hash, t := range n.tokens.byHash {
			if t.Name != name {
				continue
			}
			if !slices.ContainsFunc(all, func(other Token) bool { return other.Name != name && other.Role == Admin && !other.Revoked }) && t.Role == Admin {
				return Refuse(ErrConflict, "%s is the last admin token: create another first", name)
			}
			t.Revoked = true
			n.shareToken(hash, t)
			n.audit(actor, "token.revoke", name, "")
			return nil
		}
		return notFound("token", name, nil)
	})
}

func (n *Node) putToken(hash digest, t Token) {
	n.setJSON(newKey(tokenKey).with(hash[:]), t)
	n.tokens.mu.Lock()
	defer n.tokens.mu.Unlock()
	n.tokens.byHash[hash] = t
}
