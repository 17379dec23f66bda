package node

import (
	"io"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	diskCheckEvery = 100 * time.Millisecond
	expireEvery    = 10 * time.Second
)

// keepHouse does what must be done now and then, beside the loop.
func (n *Node) keepHouse() {
	n.helpers.Go(func() {
		n.every(expireEvery, func() {
			if err := n.Expire(n.stopping); err != nil && n.stopping.Err() == nil {
				n.log.Warn("cannot apply retention", "error", err)
			}
		})
	})
	n.every(diskCheckEvery, n.checkDisk)
}

func (n *Node) every(interval time.Duration, do func()) {
	for tick := time.Tick(interval); ; {
		select {
		case <-tick:
			do()
		case <-n.stopping.Done():
			return
		}
	}
}

// checkDisk refuses intake while there is still room to finish what has been taken.
func (n *Node) checkDisk() {
	_, free, err := n.store.Disk()
	if err != nil {
		return // The next write will tell.
	}
	if free >= n.options.MinFree {
		if n.diskLow.Swap(nil) != nil {
			n.log.Info("the disk has room again, and events are taken")
		}
		return
	}
	low := Refuse(ErrDiskFull, "the disk has %s free, and events are taken only above %s (--min-free): make room, or give events a retention",
		humanize.IBytes(free), humanize.IBytes(n.options.MinFree))
	if n.diskLow.Swap(&low) == nil {
		n.log.Error("events are refused", "error", low)
	}
}

// Disk returns how many bytes the data takes, and how many are free beside it.
func (n *Node) Disk() (used, free uint64, err error) { return n.store.Disk() }

// Backup writes a tar of the data folder that holds every event acknowledged so far.
func (n *Node) Backup(actor string, w io.Writer) error {
	if err := n.Audit(actor, "backup", "", ""); err != nil {
		return err
	}
	return n.Snapshot(w)
}

// Snapshot is [Node.Backup] for Eddy's own use, and so not in the audit log.
func (n *Node) Snapshot(w io.Writer) error { return n.store.Backup(w) }
