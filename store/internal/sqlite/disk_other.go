//go:build !linux && !darwin && !freebsd && !windows

package sqlite

import (
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

func measureDisk(string) (db.Disk, error) { return db.Disk{}, errors.ErrUnsupported }
