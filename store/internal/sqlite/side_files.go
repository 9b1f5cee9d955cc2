package sqlite

import (
	"errors"
	"os"
)

// The files beside a store are named by these endings.
const (
	indexEnding  = "-search"
	upkeepEnding = "-upkeep"
	bellEnding   = "-waiting"
)

// createBeside gives a side file the store's mode and owner, as SQLite does with
// its own. Otherwise one command run as root would lock the service out of it.
func createBeside(store, ending string) error {
	info, err := os.Stat(store)
	if err != nil {
		return err
	}
	path := store + ending
	err = createPrivately(path)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Only root may give a file away, and some file systems have no modes. It works for its maker all the same.
	_ = os.Chmod(path, info.Mode().Perm())
	_ = copyOwner(path, info)
	return nil
}
