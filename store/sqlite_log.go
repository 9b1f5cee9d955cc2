package store

import (
	"context"
	"errors"
	"os"
	"time"
)

const (
	// The write-ahead log is copied into the store once it has this many pages.
	logPages     = 2000
	logPollPause = 20 * time.Millisecond
	// Each pass copies what was written during the one before, and so is shorter.
	passesBesideWriter = 3
)

// openLog opens the write-ahead log, which lasts as long as the connection.
// Unlike the store's other files it carries no locks that closing it would drop.
func openLog(c *conn) (*os.File, error) {
	c.exists(`SELECT 1 FROM control`) // makes SQLite create it
	// SQLite follows symbolic links, so the log may not lie beside the configured path.
	path := value[string](c, `SELECT file FROM pragma_database_list WHERE name = 'main'`)
	if c.err != nil {
		return nil, c.err
	}
	return os.OpenFile(path+"-wal", os.O_RDWR, 0)
}

// checkpoint returns how many of the log's pages it left uncopied.
func checkpoint(c *conn, mode string) (busy bool, left int) {
	var pages, copied int
	c.get(fields{&busy, &pages, &copied}, `PRAGMA wal_checkpoint(`+mode+`)`)
	return busy, pages - copied
}

// trimLog does most of a checkpoint on a connection of its own, so that writes
// go on meanwhile. Should it fail, the writer's own checkpoint comes a little later.
func (w *sqliteWriter) trimLog() {
	for {
		select {
		case <-w.closing:
			return
		case <-w.committed:
		}
		c := newConn(context.Background(), w.db, w.engine)
		if _, left := checkpoint(c, "NOOP"); left >= logPages {
			for range passesBesideWriter {
				checkpoint(c, "PASSIVE")
			}
			// The log starts over only if a write finds all of it copied.
			_ = w.inTurn(c.ctx, background, func(time.Time) error {
				checkpoint(c, "PASSIVE")
				return nil
			})
		}
		time.Sleep(logPollPause)
	}
}

// emptyLog truncates the write-ahead log, which still holds old copies of
// deleted pages.
func (w *sqliteWriter) emptyLog(ctx context.Context) error {
	for attempt := 0; attempt < 20; attempt++ {
		var busy bool
		err := w.inTurn(ctx, background, func(time.Time) error {
			c := newConn(context.Background(), w.conn, w.engine)
			c.exec(`PRAGMA busy_timeout = 25`)
			busy, _ = checkpoint(c, "TRUNCATE")
			_, err := w.conn.ExecContext(c.ctx, `PRAGMA busy_timeout = 0`)
			return errors.Join(c.err, err)
		})
		if err != nil || !busy {
			return err
		}
		time.Sleep(busyTime)
	}
	return errors.New("store: a long reader keeps the write-ahead log from being emptied")
}
