package eddy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/eddy/internal/cluster"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// Import makes the data folder in the options, which no server may be using, the data of a new cluster. It needs only Brokers,
// Name and Partitions. One machine's data is left as it is, and divided in a temporary folder beside it.
func Import(ctx context.Context, options Options, c Cluster) (err error) {
	config, err := c.config(options)
	if err != nil {
		return err
	} else if c.Partitions < 0 || c.Partitions > partition.Max {
		return fmt.Errorf("a cluster has from 1 to %d partitions, not %d", partition.Max, c.Partitions)
	}
	if _, err := os.Stat(filepath.Join(config.Dir, store.FormatFile)); err != nil || c.Partitions == 1 {
		return cluster.Import(ctx, config, config.Dir)
	}
	data, err := filepath.Abs(config.Dir)
	if err != nil {
		return err
	}
	divided, err := os.MkdirTemp(filepath.Dir(data), filepath.Base(data)+"-import-")
	if err != nil {
		return fmt.Errorf("an import divides the data in a folder beside it: %w; allow that, or copy the data to where it can", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(divided)) }()
	move := node.Move{From: store.Options{Dir: config.Dir, Log: config.Log}, Rereader: intake.Rereader, Cursor: kafka.MoveCursor}
	for p := range cmp.Or(c.Partitions, cluster.DefaultPartitions) {
		move.To = append(move.To, store.Options{Dir: filepath.Join(divided, fmt.Sprint("partition-", p)), Log: config.Log})
	}
	if err := move.Run(ctx); err != nil {
		return err
	}
	return cluster.Import(ctx, config, divided)
}
