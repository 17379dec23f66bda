package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

// Definition is a live definition.
type Definition struct {
	Kind, Name, Author, Time, Source string
	Version                          uint64
	ReadOnly                         bool
	Usages                           []struct{ Kind, Name, How string }
}

// Version is one version of a definition.
type Version struct {
	Version                                       uint64
	Author, Approver, Time, Comment, Source, Diff string
	Deleted                                       bool
}

// Edit is a definition as it is to be.
type Edit struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
	Rows   string `json:"rows,omitempty"`
	Delete bool   `json:"delete,omitempty"`
}

// EditOf returns d, which is as for [project.Edit], as the server takes it.
func EditOf(d project.Definition) Edit { return Edit{d.Kind, d.Name, d.Source, d.Rows, d.Source == ""} }

// Proposal is an edit, and the version that it started from.
type Proposal struct {
	Edit
	Base uint64 `json:"base"`
}

// Change is a set of edits that take effect together.
type Change struct {
	ID, State, Author, Approver, Time, Comment, Digest, EndedBy, Error string

	Edits []struct {
		Kind, Name, Action, Diff string
		Version                  uint64
	}
	Effects  []struct{ Message string }
	Notes    []string
	Progress struct{ Done, Total uint64 }
}

// Submission is how a change is asked for.
type Submission struct {
	Comment string
	DryRun  bool
}

func definitionPath(kind, name string) string {
	return "/v1/definitions/" + url.PathEscape(kind) + "/" + url.PathEscape(name)
}

func changePath(id string) string { return "/v1/changes/" + url.PathEscape(id) }

// Definitions returns the live definitions of a kind, or of all if that is "".
func (c *Client) Definitions(ctx context.Context, kind string) ([]Definition, error) {
	answer, err := getAs[struct{ Definitions []Definition }](ctx, c, "/v1/definitions?kind="+url.QueryEscape(kind))
	return answer.Definitions, err
}

// Definition returns a live definition.
func (c *Client) Definition(ctx context.Context, kind, name string) (Definition, error) {
	return getAs[Definition](ctx, c, definitionPath(kind, name))
}

// Versions returns a definition's versions, newest first.
func (c *Client) Versions(ctx context.Context, kind, name string) ([]Version, error) {
	answer, err := getAs[struct{ Versions []Version }](ctx, c, definitionPath(kind, name)+"/versions")
	return answer.Versions, err
}

// Compare says how a folder stands to the server. With rows, tables come with their files.
func (c *Client) Compare(ctx context.Context, checkout threeway.Checkout, rows bool) (threeway.FolderComparison, error) {
	return postAs[threeway.FolderComparison](ctx, c, fmt.Sprint("/v1/compare?rows=", rows), checkout)
}

func (c *Client) submit(ctx context.Context, path string, s Submission, request map[string]any) (Change, error) {
	request["comment"] = s.Comment
	return postAs[Change](ctx, c, fmt.Sprint(path, "?dryRun=", s.DryRun), request)
}

// Submit asks for a change.
func (c *Client) Submit(ctx context.Context, s Submission, edits []Proposal, fromFiles bool) (Change, error) {
	return c.submit(ctx, "/v1/changes", s, map[string]any{"edits": edits, "fromFiles": fromFiles})
}

// Rollback asks for an earlier version, if base is still the latest.
func (c *Client) Rollback(ctx context.Context, s Submission, kind, name string, version, base uint64) (Change, error) {
	return c.submit(ctx, definitionPath(kind, name)+"/rollback", s, map[string]any{"version": version, "base": base})
}

// Copy asks for a copy of a definition.
func (c *Client) Copy(ctx context.Context, s Submission, kind, name, newName string, shadow bool) (Change, error) {
	return c.submit(ctx, definitionPath(kind, name)+"/copy", s, map[string]any{"name": newName, "shadow": shadow})
}

// Changes returns the latest changes in a state, or in any if that is "".
func (c *Client) Changes(ctx context.Context, state string, limit int) ([]Change, error) {
	answer, err := getAs[struct{ Changes []Change }](ctx, c, fmt.Sprint("/v1/changes?state=", url.QueryEscape(state), "&limit=", limit))
	return answer.Changes, err
}

// Change returns a change as it stands.
func (c *Client) Change(ctx context.Context, id string) (Change, error) {
	return getAs[Change](ctx, c, changePath(id))
}

// Approve starts someone else's change, if it has that digest.
func (c *Client) Approve(ctx context.Context, id, digest string) (Change, error) {
	return postAs[Change](ctx, c, changePath(id)+"/approve", map[string]string{"digest": digest})
}

// Reject ends a change that waits for approval.
func (c *Client) Reject(ctx context.Context, id, comment string) (Change, error) {
	return postAs[Change](ctx, c, changePath(id)+"/reject", map[string]string{"comment": comment})
}

// Cancel ends a change that waits or warms.
func (c *Client) Cancel(ctx context.Context, id string) (change Change, err error) {
	err = c.call(ctx, http.MethodPost, changePath(id)+"/cancel", nil, nil, &change)
	return change, err
}
