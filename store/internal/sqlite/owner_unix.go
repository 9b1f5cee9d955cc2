//go:build unix

package sqlite

import (
	"os"
	"syscall"
)

func copyOwner(path string, from os.FileInfo) error {
	stat, _ := from.Sys().(*syscall.Stat_t)
	return os.Lchown(path, int(stat.Uid), int(stat.Gid))
}
