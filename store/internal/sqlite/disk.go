package sqlite

import (
	"path/filepath"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Disk measures the space for the store's files. It is quick enough to be asked for every request.
func (e *Engine) Disk() db.Disk { return diskOf(e.path) }

func diskOf(path string) db.Disk {
	disk, err := measureDisk(filepath.Dir(path))
	if err != nil {
		return db.Disk{} // a write that fails still shows that it is full
	}
	return disk
}
