package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrInUse keeps a store from being replaced.
var ErrInUse = errors.New("another process is using the store; stop it first")

// Replacement is a store that is put together in a folder beside another, and then takes its place in one step.
type Replacement struct {
	// Place is the path of the store to be replaced, which may be lost.
	Place  string
	folder string
	lock   *flock.Flock
}

// BeginReplacement keeps every other Doorstep from opening the store until End.
func BeginReplacement(ctx context.Context, name string) (*Replacement, error) {
	place, err := placeOf(name)
	if err != nil {
		return nil, err
	}
	if err := createLike(likeness(place), place+openEnding); err != nil {
		return nil, fmt.Errorf("the folder of store.url: %w", err)
	}
	r := &Replacement{Place: place, folder: place + restoringEnding, lock: flock.New(place + openEnding)}
	isLocked, err := r.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !isLocked || isOpenElsewhere(ctx, place) {
		return nil, errors.Join(ErrInUse, r.lock.Unlock())
	}
	// A restore that was killed has left its folder.
	if err := errors.Join(os.RemoveAll(r.folder), os.Mkdir(r.folder, 0o700)); err != nil {
		return nil, errors.Join(err, r.End())
	}
	if owner, err := os.Stat(likeness(place)); err == nil {
		_ = copyOwner(r.folder, owner) // only root may, and only root need
	}
	return r, nil
}

// placeOf follows a symbolic link even if the store that it names is lost.
func placeOf(name string) (string, error) {
	path, err := realPath(name)
	if !errors.Is(err, os.ErrNotExist) {
		return path, err
	}
	target, err := os.Readlink(name)
	if err != nil {
		return filepath.Abs(name)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(name), target)
	}
	return placeOf(target)
}

// likeness is what a new file at a store's place takes its owner from: the store, or else its folder.
func likeness(place string) string {
	if _, err := os.Stat(place); err != nil {
		return filepath.Dir(place)
	}
	return place
}

// Draft is where the new store lies until Finish.
func (r *Replacement) Draft() string { return filepath.Join(r.folder, "store.db") }

// StartFrom copies a backup to the draft, and brings that to the newest format.
func (r *Replacement) StartFrom(ctx context.Context, backup *File) (*File, error) {
	return r.upgradedCopy(ctx, backup, r.Draft())
}

func (r *Replacement) upgradedCopy(ctx context.Context, original *File, path string) (*File, error) {
	if err := createLike(likeness(r.Place), path); err != nil {
		return nil, err
	}
	if err := original.copyTo(ctx, path); err != nil {
		return nil, err
	}
	if _, err := migrate(ctx, dsn(path, migrating...)+withLog, db.Options{}); err != nil {
		return nil, err
	}
	return connect(path)
}

// OpenRecords returns a file whose records are sound and in the newest format. For one of another
// format that is a copy, so that the original stays a way back to its release.
func (r *Replacement) OpenRecords(ctx context.Context, original *File) (file *File, err error) {
	c := original.Conn(ctx, "reading its format")
	format := db.FormatOf(c)
	switch {
	case c.Err != nil:
		return nil, c.Err
	case format == db.NewestFormat():
		file, err = connect(original.Path)
	default:
		file, err = r.upgradedCopy(ctx, original, filepath.Join(r.folder, rand.Text()))
	}
	if err != nil {
		return nil, err
	}
	if err := file.checkRecords(ctx); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// TakeRecords replaces a draft's records with those of another file.
func TakeRecords(draft *db.Conn, source *File, kind Kind) error {
	attach(draft, source.Path)
	draft.Exec(`BEGIN`)
	replaceRecords(draft)
	if kind != Journal {
		copyUnjournaled(draft)
	}
	draft.Exec(`COMMIT`)
	return draft.Err
}

// Finish sets the old files aside, and returns the old store's new name, or "" if it was lost.
// Whenever it is cut short, the place has the old store or the new one.
func (r *Replacement) Finish(now time.Time) (oldStore string, err error) {
	oldStore = asideName(r.Place, now)
	// With a second name rather than a new one, the place is never empty.
	err = os.Link(r.Place, oldStore)
	isLost := errors.Is(err, os.ErrNotExist)
	if err != nil && !isLost {
		return "", err
	}
	// A log is left only beside a store that is damaged or lost. SQLite would apply it to the new one.
	for _, ending := range []string{"-wal", "-shm", "-journal", indexEnding, indexEnding + "-wal", indexEnding + "-shm"} {
		if err := os.Rename(r.Place+ending, oldStore+ending); err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	if err := moveIntoPlace(r.Draft(), r.Place); err != nil || isLost {
		return "", err
	}
	return oldStore, nil
}

// End clears the folder away, and lets the store be opened again.
func (r *Replacement) End() error { return errors.Join(os.RemoveAll(r.folder), r.lock.Unlock()) }

// SetAside gives a file a name that no process looks for.
func SetAside(path string, now time.Time) error { return os.Rename(path, asideName(path, now)) }

func asideName(path string, now time.Time) string {
	return fmt.Sprint(path, ".replaced-", now.UTC().Format("20060102T150405.000Z"))
}
