package logbook

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// WorkerState is what a crawling process is doing.
type WorkerState string

// The states of a worker.
const (
	Working    WorkerState = "working"
	Paused     WorkerState = "paused"
	Superseded WorkerState = "superseded"
	LowDisk    WorkerState = "low_disk"
	Stopped    WorkerState = "stopped"
)

// HeartbeatInterval is how often a worker reports.
const HeartbeatInterval = 5 * time.Second

// A worker that has not reported for this long is taken to be gone.
const workerSilence = 3 * HeartbeatInterval

// Worker is one crawling process.
type Worker struct {
	Name    string
	SeenAt  time.Time
	State   WorkerState
	Fetched int
}

// Heartbeat records that a worker lives and has made so many more requests.
func (s *Store) Heartbeat(ctx context.Context, name string, state WorkerState, fetched int) error {
	return s.db.Write(ctx, "saving a heartbeat", db.CrawlStep, func(c *db.Conn) error {
		c.Exec(`INSERT INTO workers (name, seen_at, state, fetched) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET seen_at = $2, state = $3, fetched = workers.fetched + $4`, name, c.Now, state, fetched)
		Count(c, TallyFetches, fetched)
		return nil
	})
}

// Workers returns the workers that have reported lately.
func (s *Store) Workers(ctx context.Context) ([]Worker, error) {
	c := s.db.Read(ctx, "listing workers")
	workers := db.List(c, func(w *Worker) db.Fields { return db.Fields{&w.Name, &w.SeenAt, &w.State, &w.Fetched} },
		`SELECT name, seen_at, state, fetched FROM workers WHERE seen_at > $1 AND state <> $2 ORDER BY name`, c.Now.Add(-workerSilence), Stopped)
	return workers, c.Err
}

// CountWorking counts the processes that are crawling.
func CountWorking(c *db.Conn) (int, error) {
	working := db.Value[int](c, `SELECT count(*) FROM workers WHERE seen_at > $1 AND state = $2`, c.Now.Add(-workerSilence), Working)
	return working, c.Err
}

const servedCounter db.Counter = "served_at"

// NoteServing records that a serve is running.
func (s *Store) NoteServing(ctx context.Context) error {
	return s.db.Write(ctx, "noting that serve runs", db.Background, func(c *db.Conn) error {
		c.Set(servedCounter, c.Now.UnixMilli())
		return nil
	})
}

// LastServed returns when NoteServing was last called, by any process.
func (s *Store) LastServed(ctx context.Context) (time.Time, error) {
	c := s.db.Read(ctx, "looking for a running serve")
	last := time.UnixMilli(c.Counter(servedCounter))
	return last, c.Err
}
