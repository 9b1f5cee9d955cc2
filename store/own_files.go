package store

import "github.com/doorstep-bot/doorstep/store/internal/sqlite"

// OwnFiles names the files that the store at an address has, or may come to have, on this machine.
func OwnFiles(url string) []string {
	if IsPostgres(url) {
		return nil
	}
	return sqlite.OwnFiles(url)
}
