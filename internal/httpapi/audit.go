package httpapi

import (
	"cmp"
	"strings"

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

func (a *API) audit(_ *exchange, in *auditInput) (AuditLog, error) {
	before, err := parseCursor(in.After)
	if err != nil {
		return AuditLog{}, err
	}
	from, to, err := parseRange(in.From, in.To)
	if err != nil {
		return AuditLog{}, err
	}
	log, text, seen := AuditLog{Entries: []AuditEntry{}}, strings.ToLower(strings.TrimSpace(in.Text)), 0
	err = a.node.AuditLog(before, func(e node.AuditEntry) bool {
		matches := e.Time >= from && e.Time < to && cmp.Or(in.Actor, e.Actor) == e.Actor &&
			(in.Action == "" || strings.HasPrefix(e.Action+".", in.Action+".")) &&
			strings.Contains(strings.ToLower(e.Actor+" "+e.Action+" "+e.Target+" "+e.Detail), text)
		if seen == maxAuditScan || matches && len(log.Entries) == in.Limit {
			log.Next = idText(before)
			return false
		}
		if seen, before = seen+1, e.ID; matches {
			log.Entries = append(log.Entries, AuditEntry{idText(e.ID), timeText(e.Time), e.Actor, e.Action, e.Target, e.Detail})
		}
		return true
	})
	return log, err
}
