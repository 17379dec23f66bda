package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/wire"
)

const (
	// formatVersion covers every layout in this package.
	formatVersion = 1
	formatText    = "eddy data folder, format %d\nsegment bits %d, stripe bits %d\n"

	// FormatFile is in every data folder.
	FormatFile = "FORMAT"
	// newFormatFile becomes FormatFile once the journal exists. So a folder that was never
	// finished cannot be mistaken for one that has lost its journal.
	newFormatFile = "FORMAT.new"
	lockFile      = "LOCK"

	journalDir = "journal"
	stateDir   = "state"
	blobsDir   = "blobs"

	folderMode = 0o700
)

// ErrDamaged is in every error that says that stored data is missing or not what was written.
var ErrDamaged = errors.New("stored data is damaged or missing")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// describe adds where an error happened and what to do about it.
func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, ErrDamaged) && (pebble.IsCorruptionError(err) || errors.Is(err, wire.ErrDamaged)) {
		err = damaged("%w", err)
	}
	advice := ""
	switch {
	case errors.Is(err, ErrDamaged):
		advice = "; check the disk, then restore a backup"
	case errors.Is(err, syscall.ENOSPC):
		advice = "; the disk is full: free some space and start again, and all that was acknowledged will be there"
	}
	return fmt.Errorf("data folder %s: %w%s", s.options.Dir, err, advice)
}

func (s *Store) path(names ...string) string {
	return s.options.FS.PathJoin(append([]string{s.options.Dir}, names...)...)
}

// openFolder locks the folder, makes it if need be, and opens its databases.
func (s *Store) openFolder() error {
	names, err := s.claimFolder()
	if err != nil {
		return err
	}
	files := s.options.FS
	if slices.Contains(names, backupBeginFile) {
		if err := s.acceptBackup(); err != nil {
			return err
		}
	}
	fresh := !slices.Contains(names, FormatFile)
	if fresh {
		err = s.beginFolder()
	} else {
		err = s.readFormat()
	}
	if err != nil {
		return err
	}
	if err := files.RemoveAll(s.path(backupsDir)); err != nil {
		return err
	}
	if s.journal, err = s.openDatabase(journalDir, fresh); err != nil {
		return err
	}
	if fresh {
		if err := files.Rename(s.path(newFormatFile), s.path(FormatFile)); err != nil {
			return err
		}
		if err := syncDir(files, s.options.Dir); err != nil {
			return err
		}
	}
	if s.state, err = s.openDatabase(stateDir, true); err != nil {
		return err
	}
	s.blobs, err = s.openDatabase(blobsDir, true)
	return err
}

// claimFolder locks a folder that is ours or empty, and lists it. It leaves any other untouched.
func (s *Store) claimFolder() ([]string, error) {
	onDisk := s.options.FS == nil
	if onDisk {
		s.options.FS = vfs.Default
	}
	files := s.options.FS
	if err := makeDir(files, s.options.Dir); err != nil {
		return nil, err
	}
	names, err := files.List(s.options.Dir)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool { return slices.Contains(names, name) }
	if !has(FormatFile) && !has(newFormatFile) && !has(backupBeginFile) {
		if has(journalDir) {
			return nil, damaged("the file %s is missing", FormatFile)
		}
		slices.Sort(names)
		for _, name := range names {
			if name != lockFile && name != "lost+found" {
				return nil, fmt.Errorf("it holds %q and is not Eddy's; choose an empty or new folder", name)
			}
		}
	}
	if onDisk {
		// Within a process, a lock is known by its path.
		dir, err := filepath.Abs(s.options.Dir)
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return nil, err
		}
		s.options.Dir = dir
		// A mounted volume may belong to someone else. The folders inside are private anyway.
		if err := os.Chmod(dir, folderMode); err != nil {
			s.options.Log.Warn("the data folder could not be made private", "error", err)
		}
	}
	if s.lock, err = files.Lock(s.path(lockFile)); err != nil {
		if errors.As(err, new(*fs.PathError)) {
			return nil, err
		}
		return nil, fmt.Errorf("another server is using it (%w); stop that one, or choose another folder", err)
	}
	return files.List(s.options.Dir)
}

func (s *Store) beginFolder() error {
	s.shape = fullShape
	if s.options.Small {
		s.shape = smallShape
	}
	files := s.options.FS
	if err := files.RemoveAll(s.path(journalDir)); err != nil {
		return err
	}
	f, err := files.Create(s.path(newFormatFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(s.format())
	return errors.Join(err, f.Sync(), f.Close(), syncDir(files, s.options.Dir))
}

func (s *Store) format() []byte {
	return fmt.Appendf(nil, formatText, formatVersion, s.shape.segmentBits, s.shape.stripeBits)
}

func (s *Store) readFormat() error {
	text, err := readFile(s.options.FS, s.path(FormatFile))
	if err != nil {
		return err
	}
	var version int
	_, err = fmt.Sscanf(string(text), formatText, &version, &s.shape.segmentBits, &s.shape.stripeBits)
	if version > formatVersion {
		return fmt.Errorf("it has format %d and this Eddy reads format %d; use a newer Eddy", version, formatVersion)
	}
	if err != nil || version != formatVersion || (s.shape != fullShape && s.shape != smallShape) {
		return damaged("the file %s cannot be read", FormatFile)
	}
	return nil
}

func readFile(files vfs.FS, path string) ([]byte, error) {
	f, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// makeDir makes dir and its parents, so that they survive a loss of power.
func makeDir(files vfs.FS, dir string) error {
	parent := files.PathDir(dir)
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(files, parent); err != nil {
		return err
	}
	if err := files.MkdirAll(dir, folderMode); err != nil {
		return err
	}
	return syncDir(files, parent)
}

func syncDir(files vfs.FS, dir string) error {
	d, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
