package sqlite

import (
	"context"
	"time"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// isOpenElsewhere finds older releases and other programs, which know only SQLite's own locks.
func isOpenElsewhere(ctx context.Context, path string) bool {
	file, err := connect(path)
	if err != nil {
		return false
	}
	defer file.Close()
	c := file.Conn(ctx, "locking the store")
	c.Exec(`PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE`)
	return hasCode(c.Err, sqlitelib.SQLITE_BUSY)
}

// A process that runs says so every few seconds.
const longestSilence = 15 * time.Second

// isRunByOlderRelease passes over a program that merely has an older store open, such as a replication tool.
func isRunByOlderRelease(ctx context.Context, path string) bool {
	file, err := connect(path)
	if err != nil {
		return false
	}
	c := file.Conn(ctx, "looking for older processes")
	wasRunning := db.FormatOf(c) < db.NewestFormat() && c.Exists(`SELECT 1 FROM workers WHERE seen_at > $1 AND state <> 'stopped'
		UNION ALL SELECT 1 FROM counters WHERE name = 'served_at' AND value > $1`, c.Now.Add(-longestSilence))
	_ = file.Close() // it was only read
	return wasRunning && isOpenElsewhere(ctx, path)
}
