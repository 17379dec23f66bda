package client

import (
	"context"
	"io"
	"net/http"
)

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
