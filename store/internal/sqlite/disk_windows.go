package sqlite

import (
	"golang.org/x/sys/windows"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

func measureDisk(folder string) (db.Disk, error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return db.Disk{}, err
	}
	var free, size uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &size, nil)
	return db.Disk{Size: int64(size), Free: int64(free)}, err
}
