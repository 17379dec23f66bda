package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// Cluster is a server's nodes and partitions. One that runs alone has none.
type Cluster struct {
	Nodes []struct {
		URL, State, Problem string
		Owns, StandsBy      int
	}
	Partitions []struct {
		Partition int
		// Owner and Standby are zero if it has none.
		Owner, Standby Copy
		Others         []Copy
		MovingTo       string
	}
}

// Copy is how one node is doing with one partition.
type Copy struct {
	Node, State, Problem string
	Commit, LagCommits   uint64
}

// Cluster says how the server's is doing.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	return getAs[Cluster](ctx, c, "/v1/cluster")
}

// Token is who a secret stands for.
type Token struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Source  string `json:"source,omitempty"`
	Created string `json:"created,omitempty"`
	Revoked bool   `json:"revoked,omitempty"`
}

// Tokens returns all tokens, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	answer, err := getAs[struct{ Tokens []Token }](ctx, c, "/v1/tokens")
	return answer.Tokens, err
}

// CreateToken returns the secret of a new token, which the server cannot show again.
func (c *Client) CreateToken(ctx context.Context, t Token) (secret string, err error) {
	answer, err := postAs[struct{ Secret string }](ctx, c, "/v1/tokens", t)
	return answer.Secret, err
}

// RevokeToken ends a token at once.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.remove(ctx, "/v1/tokens/"+url.PathEscape(name))
}

// Backup copies a tar of the server's data to w. Only store.CheckBackup can tell that it is whole.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	body, err := c.open(ctx, http.MethodGet, "/v1/backup", nil, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}
