package sqlite

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

// mutex is first come, first served, and a wait for it can be given up.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m mutex) unlock() { <-m }

const fileLockPoll = 2 * time.Millisecond

// fileLock is a mutex among processes too. It is an empty file, and ends with its holder's process.
type fileLock struct {
	own  mutex
	file *flock.Flock
}

func newFileLock(path string) *fileLock { return &fileLock{own: newMutex(), file: flock.New(path)} }

func (l *fileLock) lock(ctx context.Context) error {
	if err := l.own.lock(ctx); err != nil {
		return err
	}
	if _, err := l.file.TryLockContext(ctx, fileLockPoll); err != nil {
		l.own.unlock()
		return err
	}
	return nil
}

func (l *fileLock) unlock() {
	_ = l.file.Unlock() // it fails only on a file that is not open
	l.own.unlock()
}

// bell lets a writer tell other processes that it waits, since SQLite's own lock
// keeps no queue. It only makes them quicker to give way, so its errors are ignored.
type bell string

// ring goes on until stop is called. It reports false if it must be tried again.
func (b bell) ring() (stop func(), ringing bool) {
	file := flock.New(string(b))
	ringing, _ = file.TryRLock()
	return func() { _ = file.Unlock() }, ringing
}

func (b bell) isRinging() bool {
	file := flock.New(string(b))
	free, err := file.TryLock()
	_ = file.Unlock()
	return !free && err == nil
}
