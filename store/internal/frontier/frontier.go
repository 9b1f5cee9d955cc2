// Package frontier holds the SQL of the crawl's queue: which site and URL are
// next, who holds a site, and how long it rests. It knows nothing of cases or
// pages, and of exclusions only what it is told.
package frontier

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Ban is what the exclusions say of one URL.
type Ban struct {
	Excluded, WholeSite bool
	// LeavesNoTrace is true where not even the URL may be kept.
	LeavesNoTrace bool
}

// Bans looks URLs up, within the caller's transaction.
type Bans func(c *db.Conn, urls []site.URL) []Ban

// Frontier runs transactions of its own.
type Frontier struct {
	engine db.Engine
	bans   Bans
}

// New makes a frontier.
func New(engine db.Engine, bans Bans) *Frontier { return &Frontier{engine: engine, bans: bans} }

// Conn works on the frontier within a transaction that may do other things too.
type Conn struct {
	*db.Conn
	Bans Bans
}

func (f *Frontier) read(ctx context.Context, op db.Operation) Conn {
	return Conn{f.engine.Read(ctx, op, db.Prompt), f.bans}
}

func (f *Frontier) readInBulk(ctx context.Context, op db.Operation) Conn {
	return Conn{f.engine.Read(ctx, op, db.Bulk), f.bans}
}

func (f *Frontier) write(ctx context.Context, op db.Operation, urgency db.Urgency, work func(Conn) error) error {
	return f.engine.Write(ctx, op, urgency, func(c *db.Conn) error { return work(Conn{c, f.bans}) })
}
