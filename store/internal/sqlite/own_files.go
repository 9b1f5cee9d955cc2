package sqlite

import (
	"errors"
	"os"
	"path/filepath"
)

// The files beside a store are named by these endings.
const (
	indexEnding     = "-search"
	upkeepEnding    = "-upkeep"
	bellEnding      = "-waiting"
	openEnding      = "-open"
	restoringEnding = "-restoring"
)

// OwnFiles names a store and all that may lie beside it, whether or not it exists now.
func OwnFiles(name string) (files []string) {
	path, err := realPath(name)
	if err != nil {
		path = filepath.Clean(name) // it has not been made yet
	}
	files = append(filesOf(path), filesOf(path+indexEnding)...)
	return append(files, path+upkeepEnding, path+bellEnding, path+openEnding, path+restoringEnding)
}

// filesOf names a database and what SQLite itself keeps beside it.
func filesOf(database string) []string {
	return []string{database, database + "-wal", database + "-shm", database + "-journal"}
}

// createLike gives a file that is missing the owner of a store or a folder, and a store's mode, as SQLite
// does with its own. Otherwise one command run as root would lock the service out of it.
func createLike(model, path string) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	err = createPrivately(path)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Only root may give a file away, and some file systems have no modes. It works for its maker all the same.
	if !info.IsDir() {
		_ = os.Chmod(path, info.Mode().Perm())
	}
	_ = copyOwner(path, info)
	return nil
}
