package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// frontier is the crawl's queue: which site and URL are next, who holds a site,
// and how long it rests. Its SQL is in the files named after it, and touches no
// exclusion, case or page. It is no package of its own only because a released
// type counts as changed once it is declared elsewhere.
type frontier struct{ engine db.Engine }

// frontierConn works on the frontier within a transaction that may do other things too.
type frontierConn struct{ *db.Conn }

func (c *conn) frontier() frontierConn { return frontierConn{c.Conn} }

// verdicts is all that the frontier knows of exclusions.
func (c frontierConn) verdicts(urls []site.URL) []Verdict { return (&conn{Conn: c.Conn}).check(urls) }

func (f *frontier) read(ctx context.Context, op db.Operation) frontierConn {
	return frontierConn{f.engine.Read(ctx, op, db.Prompt)}
}

func (f *frontier) readInBulk(ctx context.Context, op db.Operation) frontierConn {
	return frontierConn{f.engine.Read(ctx, op, db.Bulk)}
}

func (f *frontier) write(ctx context.Context, op db.Operation, urgency db.Urgency, work func(frontierConn) error) error {
	return f.engine.Write(ctx, op, urgency, func(c *db.Conn) error { return work(frontierConn{c}) })
}
