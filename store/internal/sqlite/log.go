package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	logPollPause = 20 * time.Millisecond
	// Each pass copies what was written during the one before, and so is shorter.
	// Only one that catches up flushes the store, which must not be left to the writer's turn.
	passesBesideWriter = 8
	// Emptying the log gives up after so many attempts, with a pause for others after each.
	attemptsToEmpty = 20
)

// ErrLongReader means that deleted rows must stay in the write-ahead log for now.
var ErrLongReader = errors.New("a long reader, such as a backup or a replication tool, keeps the write-ahead log from being emptied")

// The commit that takes the log past its limit, in pages, also copies it into the
// store. Doing that seldom is cheaper, but keeps the next writer waiting longer.
const (
	logLimitBesidePeople = 800
	usualLogLimit        = 4000
	// A person's own commit leaves the copying to background work, if there is any.
	logLimitForPeople = 5000
	// Only a long reader lets this many pages pile up. They are copied beside the writer.
	longLog    = 2 * logLimitForPeople
	noLogLimit = 0
)

func (w *writer) limitLog(urgency db.Urgency) error {
	limit := min(w.logLimitFor(urgency), longestLogOn(diskOf(w.path)))
	if limit == noLogLimit {
		select {
		case w.logIsLong <- struct{}{}:
		default: // the copying has been asked for already
		}
	}
	if limit == w.logLimit {
		return nil
	}
	w.logLimit = limit
	// This pragma acts when it is compiled, so it must not be a prepared statement.
	_, err := w.conn.ExecContext(context.Background(), fmt.Sprint(`PRAGMA wal_autocheckpoint = `, limit))
	return err
}

// longestLogOn keeps the log, and the store when the log is copied into it, from using up a disk's reserve.
func longestLogOn(disk db.Disk) (pages int) {
	const pageBytes, shareOfFree, shortest = 4096, 8, 32
	if disk.Size == 0 {
		return logLimitForPeople
	}
	return int(min(max(disk.Free/shareOfFree/pageBytes, shortest), logLimitForPeople))
}

func (w *writer) logLimitFor(urgency db.Urgency) int {
	log := checkpoint(w.newConn("measuring the log"), "NOOP")
	switch {
	case log.pages-log.copied > longLog:
		return noLogLimit
	case urgency.PersonWaits():
		return logLimitForPeople
	case w.turns.peopleAreAbout():
		return logLimitBesidePeople
	}
	return usualLogLimit
}

func (w *writer) copyLongLogs() {
	for {
		select {
		case <-w.closing:
			return
		case <-w.logIsLong:
			// If this fails, the log is still long at the next write.
			copyLog(db.NewConn(context.Background(), "copying the log", w.pool, Dialect, w.clock()))
			time.Sleep(logPollPause)
		}
	}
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

// emptyLog truncates the write-ahead log, which still holds old copies of deleted rows.
func (w *writer) emptyLog(ctx context.Context) error {
	const op db.Operation = "emptying the log"
	for range attemptsToEmpty {
		c := db.NewConn(ctx, op, w.pool, Dialect, w.clock())
		// Truncating would only keep the writer waiting for a reader that held the copying back.
		if copyLog(c) {
			err := w.turns.take(ctx, db.Background, time.Now().Add(2*backgroundPatience), w.truncateLog)
			if !errors.Is(err, db.ErrLocked) {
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
		return db.ErrLocked
	}
	return nil
}
