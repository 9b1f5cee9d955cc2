package postgres

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/internal/process"
)

const clockSyncInterval = 10 * time.Second

// clock tells the server's time without asking it each time.
type clock struct {
	pool     *sql.DB
	injected func() time.Time
	reading  atomic.Pointer[clockReading]
	stop     context.CancelFunc
	syncer   sync.WaitGroup
}

// clockReading ties the server's time to this machine's monotonic clock.
type clockReading struct{ server, local time.Time }

func startClock(ctx context.Context, pool *sql.DB, injected func() time.Time) (*clock, error) {
	c := &clock{pool: pool, injected: injected}
	if err := c.sync(ctx); err != nil {
		return nil, err
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.syncer.Go(func() {
		for process.Sleep(ctx, clockSyncInterval) == nil {
			_ = c.sync(ctx) // the last reading stays good while the server is away
		}
	})
	return c, nil
}

// sync keeps the quickest of a few readings, whose error is the smallest.
func (c *clock) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var best clockReading
	quickest := patience
	for range 3 {
		var server time.Time
		asked := time.Now()
		if err := c.pool.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&server); err != nil {
			return err
		}
		took := time.Since(asked)
		if took < quickest {
			best, quickest = clockReading{server: server, local: asked.Add(took / 2)}, took
		}
	}
	c.reading.Store(&best)
	return nil
}

func (c *clock) now() time.Time {
	if c.injected != nil {
		return c.injected()
	}
	reading := c.reading.Load()
	return reading.server.Add(time.Since(reading.local))
}

func (c *clock) close() {
	c.stop()
	c.syncer.Wait()
}
