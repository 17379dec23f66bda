package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"example.com/eddy/internal/store"
)

func backupCommand() *cobra.Command {
	var server serverFlags
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a running server's data into a tar file",
		Long: `Copy a running server's data into a tar file, which holds every event acknowledged so far.
FILE appears, or is replaced, only once the copy is whole and synced. It holds sensitive
values as they were sent, and only its owner may read it. It needs an admin's token.

To restore, unpack it into an empty folder and serve that.`,
		Example: `  eddy backup monday.tar
  mkdir restored && tar -xf monday.tar -C restored && eddy serve fraud --data restored`,
		Args: needs(1, 1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
				return usageError("%s is not a file: name the file to write", path)
			}
			c, err := server.connect()
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context()) // So that no half is left behind.
			defer stop()
			size, err := writeWhole(path, func(w io.Writer) error { return c.Backup(ctx, w) }, store.CheckBackup)
			if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s, checked\n", path, humanize.IBytes(uint64(size)))
			return nil
		}),
	}
	server.add(cmd)
	return cmd
}

// writeWhole leaves at path either what was there, or a private file that is synced and has passed the check.
func writeWhole(path string, write func(io.Writer) error, check func(io.Reader) error) (size int64, err error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err == nil {
		err = errors.Join(file.Sync(), check(io.NewSectionReader(file, 0, size)))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, err
	}
	if err := os.Rename(file.Name(), path); err != nil || runtime.GOOS == "windows" { // Which cannot sync a folder.
		return size, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	return size, errors.Join(folder.Sync(), folder.Close())
}
