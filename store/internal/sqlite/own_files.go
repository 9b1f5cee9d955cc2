package sqlite

import "path/filepath"

// OwnFiles names a store and all that may lie beside it, whether or not it exists now.
func OwnFiles(name string) (files []string) {
	path, err := realPath(name)
	if err != nil {
		path = filepath.Clean(name) // it has not been made yet
	}
	for _, database := range []string{path, path + indexEnding} {
		files = append(files, database, database+"-wal", database+"-shm", database+"-journal")
	}
	return append(files, path+upkeepEnding, path+bellEnding)
}
