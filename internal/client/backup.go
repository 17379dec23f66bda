package client

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
)

// Backup copies a tar of the server's data to w. Only [CheckBackup] can tell that it is whole.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	body, err := c.open(ctx, http.MethodGet, "/v1/backup", nil, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// CheckBackup holds a backup against its last entry, which lists the others with their sizes and checksums.
func CheckBackup(backup io.Reader) error {
	archive, table := tar.NewReader(backup), crc32.MakeTable(crc32.Castagnoli)
	var seen []byte
	for {
		entry, err := archive.Next()
		if err != nil {
			return fmt.Errorf("it is cut short (%w): see the server's log", err)
		}
		if entry.Name == "BACKUP.end" {
			seen = append(seen, "end\n"...)
			if listed, err := io.ReadAll(io.LimitReader(archive, int64(len(seen)+1))); err != nil || !bytes.Equal(listed, seen) {
				return errors.New("it differs from what the server has sent")
			}
			return nil
		}
		hash := crc32.New(table)
		if _, err := io.Copy(hash, archive); err != nil {
			return fmt.Errorf("it is cut short (%w): see the server's log", err)
		}
		if entry.Typeflag != tar.TypeDir {
			seen = fmt.Appendf(seen, "%s %d %08x\n", entry.Name, entry.Size, hash.Sum32())
		}
	}
}
