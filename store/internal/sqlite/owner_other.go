//go:build !unix

package sqlite

import "os"

// copyOwner has nothing to do where a new file takes its rights from its folder.
func copyOwner(string, os.FileInfo) error { return nil }
