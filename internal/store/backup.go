package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// backupsDir holds links to the files of backups in progress.
	backupsDir = "backups.tmp"
	// A backup's first entry marks the folder as unchecked. Its last lists the files.
	backupBeginFile = "BACKUP"
	backupEndFile   = "BACKUP.end"
	backupLine      = "%s %d %08x\n"
	backupLastLine  = "end\n"
)

// Backup writes a tar that holds every commit made before the call, while writing goes on.
// Unpacked into an empty folder, it is a data folder, which Open checks in full the first time.
func (s *Store) Backup(w io.Writer) error {
	return s.use(func() error {
		files := s.options.FS
		dir := s.path(backupsDir, strconv.FormatUint(s.backups.Add(1), 10))
		defer func() { _ = files.RemoveAll(dir) }() // Open clears what is left.
		if err := s.pin(dir); err != nil {
			return s.describe(err)
		}
		a := archive{store: s, tar: tar.NewWriter(w), time: time.Now()}
		if err := a.write(dir); err != nil {
			return fmt.Errorf("writing the backup: %w", err)
		}
		return nil
	})
}

// pin links the databases' files into dir. The order keeps the state behind the journal, and
// gives the blobs all that the journal refers to; the lock keeps the index behind it too.
func (s *Store) pin(dir string) error {
	files := s.options.FS
	if err := makeDir(files, dir); err != nil {
		return err
	}
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	for _, db := range []*database{s.state, s.journal, s.blobs} {
		if err := db.Flush(); err != nil {
			return err
		}
		if err := db.Checkpoint(files.PathJoin(dir, db.name)); err != nil {
			return err
		}
	}
	return nil
}

type archive struct {
	store *Store
	tar   *tar.Writer
	time  time.Time
	list  []byte
}

func (a *archive) write(dir string) error {
	files := a.store.options.FS
	if err := a.add(backupBeginFile, 0, bytes.NewReader(nil)); err != nil {
		return err
	}
	format := a.store.format()
	if err := a.add(FormatFile, int64(len(format)), bytes.NewReader(format)); err != nil {
		return err
	}
	for _, db := range []string{journalDir, stateDir, blobsDir} {
		names, err := files.List(files.PathJoin(dir, db))
		if err != nil {
			return err
		}
		if err := a.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: db + "/", Mode: folderMode, ModTime: a.time}); err != nil {
			return err
		}
		slices.Sort(names)
		// The log was copied while it was being written. All that matters has been flushed from it.
		for _, name := range slices.DeleteFunc(names, isLog) {
			if err := a.addFile(path.Join(db, name), files.PathJoin(dir, db, name)); err != nil {
				return err
			}
		}
	}
	a.list = append(a.list, backupLastLine...)
	if err := a.add(backupEndFile, int64(len(a.list)), bytes.NewReader(a.list)); err != nil {
		return err
	}
	return a.tar.Close()
}

func (a *archive) addFile(name, from string) error {
	if a.store.closing.Load() {
		return ErrClosed
	}
	f, err := a.store.options.FS.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return a.add(name, info.Size(), f)
}

func (a *archive) add(name string, size int64, content io.Reader) error {
	if err := a.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.time}); err != nil {
		return err
	}
	hash := crc32.New(castagnoli)
	_, err := io.CopyN(io.MultiWriter(hash, a.tar), content, size)
	a.list = fmt.Appendf(a.list, backupLine, name, size, hash.Sum32())
	return err
}

// acceptBackup checks an unpacked backup against its list, and makes it a durable data folder.
func (s *Store) acceptBackup() error {
	files := s.options.FS
	list, err := readFile(files, s.path(backupEndFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines, whole := strings.CutSuffix(string(list), backupLastLine)
	if !whole {
		return damaged("it was unpacked from a backup that is cut short")
	}
	for line := range strings.Lines(lines) {
		var name string
		var size int64
		var sum uint32
		if _, err := fmt.Sscanf(line, backupLine, &name, &size, &sum); err != nil || !fs.ValidPath(name) {
			return damaged("the file %s cannot be read", backupEndFile)
		}
		if err := checkFile(files, s.path(name), size, sum); errors.Is(err, fs.ErrNotExist) {
			return damaged("%w", err)
		} else if err != nil {
			return err
		}
		f, err := files.OpenReadWrite(s.path(name), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	for _, dir := range []string{journalDir, stateDir, blobsDir, ""} {
		if err := syncDir(files, s.path(dir)); err != nil {
			return err
		}
	}
	if err := s.readFormat(); err != nil {
		return err
	}
	for _, name := range []string{backupBeginFile, backupEndFile} {
		if err := errors.Join(files.Remove(s.path(name)), syncDir(files, s.options.Dir)); err != nil {
			return err
		}
	}
	return nil
}

// CheckBackup holds a backup against its last entry, which lists the others with their sizes and checksums.
func CheckBackup(backup io.Reader) error {
	entries := tar.NewReader(backup)
	var seen []byte
	for {
		entry, err := entries.Next()
		if err != nil {
			return fmt.Errorf("it is cut short (%w): see the server's log", err)
		}
		if entry.Name == backupEndFile {
			seen = append(seen, backupLastLine...)
			if listed, err := io.ReadAll(io.LimitReader(entries, int64(len(seen)+1))); err != nil || !bytes.Equal(listed, seen) {
				return errors.New("it differs from what the server has sent")
			}
			return nil
		}
		hash := crc32.New(castagnoli)
		if _, err := io.Copy(hash, entries); err != nil {
			return fmt.Errorf("it is cut short (%w): see the server's log", err)
		}
		if entry.Typeflag != tar.TypeDir {
			seen = fmt.Appendf(seen, backupLine, entry.Name, entry.Size, hash.Sum32())
		}
	}
}
