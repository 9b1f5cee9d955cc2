//go:build linux || darwin || freebsd

package sqlite

import (
	"golang.org/x/sys/unix"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

//nolint:gosec,unconvert // the fields' types differ between systems
func measureDisk(folder string) (db.Disk, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(folder, &stat)
	block := int64(stat.Bsize)
	return db.Disk{Size: int64(stat.Blocks) * block, Free: int64(stat.Bavail) * block}, err
}
