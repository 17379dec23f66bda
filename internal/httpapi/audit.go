package httpapi

import (
	"cmp"
	"context"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

// maxAuditScan is how many entries one page looks at, so that a filter that matches nothing is answered quickly.
const maxAuditScan = 50_000

// AuditEntry is one change, or one action of an operator.
type AuditEntry struct {
	ID     string `json:"id"`
	Time   string `json:"time" format:"date-time"`
	Actor  string `json:"actor" doc:"A token's name, or eddy."`
	Action string `json:"action"`
	Target string `json:"target,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// AuditLog is a page of the audit log, newest first.
type AuditLog struct {
	Entries []AuditEntry `json:"entries"`
	Cursor
}

type auditInput struct {
	Actor  string `query:"actor"`
	Action string `query:"action" doc:"An action, such as strategy.stop, or all of one kind, such as strategy."`
	Text   string `query:"q" doc:"Text in the actor, action, target or detail, whatever its case."`
	From   string `query:"from" doc:"The earliest time."`
	To     string `query:"to" doc:"The first time that is left out."`
	Page
}

type auditQuery struct {
	Actor, Action, Text string
	From, To            event.Time
}

func (a *API) defineAudit() func(*exchange, *auditInput) (AuditLog, error) {
	entries := defineList(a, "api.audit", a.auditEntries)
	return func(x *exchange, in *auditInput) (log AuditLog, err error) {
		q := auditQuery{Actor: in.Actor, Action: in.Action, Text: strings.ToLower(strings.TrimSpace(in.Text))}
		if q.From, q.To, err = parseRange(in.From, in.To); err == nil {
			log.Entries, log.Cursor, err = entries.page(x, q, true, in.Page)
		}
		return log, err
	}
}

func (a *API) auditEntries(_ context.Context, _ view, in listing[auditQuery]) (s stretch[AuditEntry], err error) {
	q, seen := &in.Query, 0
	err = a.node.AuditLog(in.After, func(e node.AuditEntry) bool {
		matches := e.Time >= q.From && e.Time < q.To && cmp.Or(q.Actor, e.Actor) == e.Actor &&
			(q.Action == "" || strings.HasPrefix(e.Action+".", q.Action+".")) &&
			strings.Contains(strings.ToLower(e.Actor+" "+e.Action+" "+e.Target+" "+e.Detail), q.Text)
		if s.More = seen == maxAuditScan || matches && len(s.Entries) == in.Limit; s.More {
			return false
		}
		if seen, s.End = seen+1, e.ID; matches {
			s.Entries = append(s.Entries, entry[AuditEntry]{e.Time, e.ID, AuditEntry{idText(e.ID), timeText(e.Time), e.Actor, e.Action, e.Target, e.Detail}})
		}
		return true
	})
	return s, err
}
