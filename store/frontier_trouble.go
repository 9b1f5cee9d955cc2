package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Cause is why a request brought no page. For one without any answer it is a proof.Cause.
type Cause string

// The causes where an answer came.
const (
	CauseServer    Cause = "server"    // 408, 429 or 5xx
	CauseForbidden Cause = "forbidden" // 401, 403 and the like
	CauseChallenge Cause = "challenge" // a check for bots
	CauseSignIn    Cause = "sign_in"   // a redirect to a sign-in page
	CauseUnusable  Cause = "unusable"  // a file of rules that cannot be decoded or followed
)

// IsRefusal is true where the site works, and turns the crawler away.
func (c Cause) IsRefusal() bool {
	return c == CauseForbidden || c == CauseChallenge || c == CauseSignIn
}

// Trouble is why a site is failing. It is zero for one that is not.
type Trouble struct {
	Cause  Cause
	Status int
	// File is ForRobots or ForTDMRep, or empty for a page.
	File  Purpose
	Since time.Time
}

// retryRefused makes the URLs of a site's last refusals due, now that those look like a block of the whole site.
func (c frontierConn) retryRefused(name site.Site, refusals int) {
	c.Exec(`UPDATE urls SET due_at = $3 WHERE site = $1 AND cause <> '' AND due_at > $3
		AND url IN (SELECT url FROM fetches WHERE site = $1 AND outcome = 'refused' ORDER BY at DESC LIMIT $2)`, name, refusals, c.Now)
}

// LastRefused returns the URL that a site has refused last, or the zero URL.
func (f *frontier) LastRefused(ctx context.Context, name site.Site) (site.URL, error) {
	c := f.read(ctx, "finding a site's last refusal")
	u := db.Value[site.URL](c, `SELECT url FROM fetches WHERE site = $1 AND outcome = 'refused' ORDER BY at DESC LIMIT 1`, name)
	return u, c.Err
}
