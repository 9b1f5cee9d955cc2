package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
)

// newMutex returns one that is first come, first served, and a wait for which can be given up.
func newMutex() *semaphore.Weighted { return semaphore.NewWeighted(1) }

const fileLockPoll = 2 * time.Millisecond

// fileLock is a mutex among processes too. It is an empty file, and ends with its holder's process.
type fileLock struct {
	own  *semaphore.Weighted
	file *flock.Flock
}

func newFileLock(path string) *fileLock { return &fileLock{own: newMutex(), file: flock.New(path)} }

func (l *fileLock) lock(ctx context.Context) error {
	if err := l.own.Acquire(ctx, 1); err != nil {
		return err
	}
	if _, err := l.file.TryLockContext(ctx, fileLockPoll); err != nil {
		l.own.Release(1)
		return err
	}
	return nil
}

func (l *fileLock) unlock() {
	_ = l.file.Unlock() // it fails only on a file that is not open
	l.own.Release(1)
}

// restorePatience is how long opening a store waits for a restore to end.
const restorePatience = time.Minute

// markInUse shares a lock that a restore needs for itself.
func markInUse(ctx context.Context, path string) (*flock.Flock, error) {
	if err := createLike(path, path+openEnding); err != nil {
		return nil, err
	}
	lock := flock.New(path + openEnding)
	ctx, cancel := context.WithTimeout(ctx, restorePatience)
	defer cancel()
	_, err := lock.TryRLockContext(ctx, 10*fileLockPoll)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("a restore is under way")
	}
	return lock, err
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
