package storagetest

import (
	"context"
	"errors"

	"github.com/lake/lake/internal/storage"
)

// ErrPowerOff is the failure of a [CrashDisk] whose power is cut, and of files
// opened before a power loss.
var ErrPowerOff = errors.New("the disk has lost power")

// CrashDisk is the real local store on a disk in memory that keeps, at a power
// loss, only the file contents and directory entries that were synced.
type CrashDisk struct {
	storage.Store
	disk *volatileDisk
}

const crashDiskRoot = "/warehouse/table"

// NewCrashDisk returns an empty store.
func NewCrashDisk() *CrashDisk {
	disk := &volatileDisk{root: newDirNode(), budget: unlimited}
	return &CrashDisk{Store: storage.OnDisk(disk, crashDiskRoot), disk: disk}
}

// Reopen returns the store as another process would open it.
func (c *CrashDisk) Reopen() storage.Store { return storage.OnDisk(c.disk, crashDiskRoot) }

// CutPowerAfter lets n more system calls through and fails the rest with
// [ErrPowerOff], until PowerLoss or Resume.
func (c *CrashDisk) CutPowerAfter(n int) {
	c.disk.mu.Lock()
	defer c.disk.mu.Unlock()
	c.disk.budget = n
}

// Resume ends CutPowerAfter with nothing lost, as when only a process died.
func (c *CrashDisk) Resume() { c.CutPowerAfter(unlimited) }

// PowerLoss drops all that was not synced and starts the disk again.
func (c *CrashDisk) PowerLoss() {
	c.disk.mu.Lock()
	defer c.disk.mu.Unlock()
	c.disk.root.dropUnsynced()
	c.disk.boot++
	c.disk.budget = unlimited
}

// Syncs returns how often a file or directory has been synced.
func (c *CrashDisk) Syncs() int {
	c.disk.mu.Lock()
	defer c.disk.mu.Unlock()
	return c.disk.syncs
}

// RemoveEmptyDirs serves [storage.RemoveEmptyDirs].
func (c *CrashDisk) RemoveEmptyDirs(ctx context.Context, dir string) error {
	return storage.RemoveEmptyDirs(ctx, c.Store, dir)
}
