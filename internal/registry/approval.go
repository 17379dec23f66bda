package registry

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"example.com/eddy/internal/node"
)

// Approve starts a change that waits, if it has that digest and its bases are still live.
func (r *Registry) Approve(ctx context.Context, by node.Token, id uint64, digest string) (_ *Change, err error) {
	c, err := r.waitingChange(id)
	if err != nil {
		return nil, err
	}
	if err := r.mayApprove(by, c); err != nil {
		return nil, err
	}
	if digest != c.Digest {
		return nil, node.Refuse(node.ErrConflict, "change %d has another digest: read it again, and approve what you have read", id)
	}
	if err := r.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer r.yieldTurn(&err)
	r.deciding.Lock()
	defer r.deciding.Unlock()
	if c, err = r.waitingChange(id); err != nil {
		return nil, err
	}
	p, err := r.recheck(c)
	if err != nil {
		return nil, err
	}
	c.State, c.Approver = Warming, by.Name
	if err := r.start(c, p, by.Name, "change.approve", "digest "+c.Digest); err != nil {
		return nil, err
	}
	delete(r.waiting, c.ID)
	return c, nil
}

// person returns who holds a token: risk, Risk and risk+laptop are one.
func person(token string) string {
	name, _, _ := strings.Cut(token, "+")
	return strings.ToLower(name)
}

func (r *Registry) mayApprove(by node.Token, c *Change) error {
	switch {
	case person(by.Name) == person(c.Author):
		return node.Refuse(ErrForbidden, "change %d is by %s, so someone else must approve it", c.ID, c.Author)
	case by.Created > c.Time:
		return node.Refuse(ErrForbidden, "the token %s is newer than change %d, so it could have been made to approve it: use an older token, or submit the change again", by.Name, c.ID)
	case slices.ContainsFunc(r.node.Tokens(), func(t node.Token) bool { return t.Name == c.Author && t.Revoked }):
		return node.Refuse(node.ErrConflict, "the token %s, which made change %d, has been revoked: reject the change, and submit it again if it is sound", c.Author, c.ID)
	}
	return mayChange(by, c)
}

// mayCancel lets anyone end a warming, which keeps all other changes out.
func mayCancel(by node.Token, c *Change) error {
	if c.State == Waiting && person(by.Name) != person(c.Author) {
		return node.Refuse(ErrForbidden, "change %d is by %s, who alone can cancel it: reject it instead", c.ID, c.Author)
	}
	return nil
}

func mayReject(by node.Token, c *Change) error {
	if person(by.Name) == person(c.Author) {
		return node.Refuse(ErrForbidden, "change %d is your own: cancel it instead", c.ID)
	}
	return nil
}

// Allowed returns which of approve, reject and cancel a token may now do to a change.
func (r *Registry) Allowed(by node.Token, c *Change) []string {
	allowed := []string{}
	if by.Role != node.Author && by.Role != node.Admin {
		return allowed
	}
	if c.State == Waiting && r.mayApprove(by, c) == nil {
		allowed = append(allowed, "approve")
	}
	if c.State == Waiting && mayReject(by, c) == nil {
		allowed = append(allowed, "reject")
	}
	if c.State.in(Pending) && mayCancel(by, c) == nil {
		allowed = append(allowed, "cancel")
	}
	return allowed
}

func (r *Registry) waitingChange(id uint64) (*Change, error) {
	c, err := r.Change(id)
	if err == nil && c.State != Waiting {
		return nil, node.Refuse(node.ErrConflict, "change %d does not wait for approval: it is %s", id, c.State)
	}
	return c, err
}

// Reject ends someone else's change that waits.
func (r *Registry) Reject(by node.Token, id uint64, comment string) (*Change, error) {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	c, err := r.waitingChange(id)
	if err == nil {
		err = mayReject(by, c)
	}
	if err != nil {
		return nil, err
	}
	return c, r.dismiss(c, Rejected, by, "change.reject", strings.TrimSpace(comment))
}

func (r *Registry) dismiss(c *Change, state State, by node.Token, action, comment string) error {
	c.State, c.EndedBy, c.Error = state, by.Name, comment
	err := r.save(c, by.Name, action, comment)
	if err == nil {
		delete(r.waiting, c.ID)
	}
	return err
}

// Cancel ends one's own change that waits, or any that warms. The project runs as before.
func (r *Registry) Cancel(ctx context.Context, by node.Token, id uint64) (*Change, error) {
	r.deciding.Lock()
	c, err := r.Change(id)
	if err == nil {
		err = mayCancel(by, c)
	}
	if err != nil || c.State == Waiting {
		defer r.deciding.Unlock()
		if err != nil {
			return nil, err
		}
		return c, r.dismiss(c, Cancelled, by, "change.cancel", "")
	}
	if current := r.run(id); current != nil {
		current.cancel(cancellation{by.Name})
	}
	r.deciding.Unlock()
	if c, err = r.Await(ctx, id); err == nil && c.State != Cancelled {
		return nil, node.Refuse(node.ErrConflict, "change %d cannot be cancelled: it is %s", id, c.State)
	}
	return c, err
}

// noteApproval tells the audit log when a start has turned approval on or off.
func (r *Registry) noteApproval() error {
	type setting struct {
		Format   int
		Required bool
	}
	was, now := false, setting{format, r.options.RequireApproval}
	err := eachMemo(r.node, approvalMemo, func(s *setting) bool { was = s.Required; return false })
	if err != nil || was == now.Required {
		return err
	}
	action := "approval.off"
	if now.Required {
		action = "approval.on"
	}
	value, _ := json.Marshal(now)
	return r.node.Remember(node.Memos{approvalMemo: value}, node.ServerActor, action, "", "at start")
}
