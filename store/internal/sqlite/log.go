package sqlite

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// The write-ahead log is copied into the store once it has this many pages.
	logPages     = 1000
	logPollPause = 20 * time.Millisecond
	// Each pass copies what was written during the one before, and so is shorter.
	passesBesideWriter = 3
	// Emptying the log gives up after so many attempts, with a pause for others after each.
	attemptsToEmpty = 20
)

// ErrLongReader means that deleted rows must stay in the write-ahead log for now.
var ErrLongReader = errors.New("a long reader, such as a backup or a replication tool, keeps the write-ahead log from being emptied")

// openLog opens the write-ahead log, which lasts as long as the connection.
// Unlike the store's other files it carries no locks that closing it would drop.
func (w *writer) openLog(ctx context.Context, path string) (*os.File, error) {
	c := db.NewConn(ctx, "opening the log", w.conn, Dialect, w.clock())
	c.Exists(`SELECT 1 FROM control`) // makes SQLite create it
	c.Exec(`PRAGMA busy_timeout = 0`) // from here on, turns does the waiting
	if c.Err != nil {
		return nil, c.Err
	}
	return os.OpenFile(path+"-wal", os.O_RDWR, 0)
}

// logState is the answer to a checkpoint.
type logState struct {
	busy          bool
	pages, copied int
}

func checkpoint(c *db.Conn, mode string) (state logState) {
	c.Get(db.Fields{&state.busy, &state.pages, &state.copied}, `PRAGMA wal_checkpoint(`+mode+`)`)
	return state
}

// copyLog does most of a checkpoint on a connection of its own, while writes go
// on. It reports false if a reader, or another checkpoint, held it back.
func copyLog(c *db.Conn) (caughtUp bool) {
	before := checkpoint(c, "NOOP")
	var after logState
	for range passesBesideWriter {
		after = checkpoint(c, "PASSIVE")
	}
	startedOver := after.pages < before.pages
	return !after.busy && (after.copied >= before.pages || startedOver)
}

// trimLog keeps the log short. Should it fail, the writer's own checkpoint comes later.
func (w *writer) trimLog() {
	for {
		select {
		case <-w.closing:
			return
		case <-w.committed:
		}
		ctx := context.Background()
		c := db.NewConn(ctx, "copying the log", w.pool, Dialect, w.clock())
		if state := checkpoint(c, "NOOP"); state.pages-state.copied >= logPages && copyLog(c) {
			// The log starts over only if a write finds all of it copied.
			_ = w.turns.take(ctx, db.Background, time.Now(), func() error {
				checkpoint(c, "PASSIVE")
				return nil
			})
		}
		time.Sleep(logPollPause)
	}
}

// emptyLog truncates the write-ahead log, which still holds old copies of deleted rows.
func (w *writer) emptyLog(ctx context.Context) error {
	const op db.Operation = "emptying the log"
	for range attemptsToEmpty {
		c := db.NewConn(ctx, op, w.pool, Dialect, w.clock())
		// Truncating would only keep the writer waiting for a reader that held the copying back.
		if copyLog(c) {
			err := w.turns.take(ctx, db.Background, time.Now().Add(2*backgroundPatience), w.truncateLog)
			if !errors.Is(err, errLocked) {
				return op.Wrap(err)
			}
		}
		if c.Err != nil {
			return c.Err
		}
		time.Sleep(logPollPause)
	}
	return op.Wrap(ErrLongReader)
}

func (w *writer) truncateLog() error {
	c := db.NewConn(context.Background(), "truncating", w.conn, Dialect, w.clock())
	c.Exec(`PRAGMA busy_timeout = 5`) // for the short readers to finish
	state := checkpoint(c, "TRUNCATE")
	_, err := w.conn.ExecContext(context.Background(), `PRAGMA busy_timeout = 0`)
	if err := errors.Join(c.Err, err); err != nil {
		return err
	}
	if state.busy {
		return errLocked
	}
	return nil
}
