package owners

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrDailyLimit means that a check or a refresh must wait for its turn.
var ErrDailyLimit = errors.New("the site's daily allowance is used up")

// RequestCheck has the crawler look for a proof's token at a URL. If the link must
// wait for its turn, the check is put off and the error is ErrDailyLimit.
// insistent says that whoever asks has had their share, through any link.
func (s *Store) RequestCheck(ctx context.Context, p *proof.Proof, at site.URL, insistent bool) error {
	var putOff bool
	err := s.db.Write(ctx, "asking for a check", db.Urgent, func(c *db.Conn) (err error) {
		putOff, err = requestCheck(c, p, at, insistent)
		return err
	})
	if err == nil && putOff {
		return ErrDailyLimit
	}
	return err
}

func requestCheck(c *db.Conn, p *proof.Proof, at site.URL, insistent bool) (putOff bool, err error) {
	frontier.EnsureSite(c, at.Site)
	frontier.LockSites(c, at.Site)
	if err := frontier.CheckNotExcluded(c, at); err != nil {
		return false, err
	}
	err = c.MustChange(`UPDATE proofs SET touched_at = CASE WHEN result = $2 THEN touched_at ELSE $4 END, result = $2, check_at = $3
		WHERE id = $1 AND ended_at IS NULL`, p.ID, proof.Pending, at.String(), c.Now)
	if err != nil {
		return false, err
	}
	// A check that has not been made yet is only pointed elsewhere, and costs nothing more.
	job := jobFor(p, at)
	if c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2 AND hops = 0`, job.Purpose, job.Subject) {
		frontier.AskJob(c, job)
		return false, nil
	}
	// A look elsewhere is a stranger's, so that it can neither use up the daily check nor put it off.
	proved := p.Valid(c.Now) && at.Scheme == p.FoundAt.Scheme && at.Host == p.FoundAt.Host && at.Target == p.FoundAt.Target
	next, err := nextCheck(c, p, proved, insistent)
	if err != nil {
		return false, err
	}
	if next.After(c.Now) {
		if p.Valid(c.Now) && !proved && p.RecheckAt.Before(next) {
			next = p.RecheckAt
		}
		c.Exec(`UPDATE proofs SET recheck_at = $2 WHERE id = $1`, p.ID, next)
		return true, nil
	}
	useAllowance(c, at.Site, frontier.ForProof, allowance{proofID: p.ID, proved: proved})
	frontier.RetryRobots(c, at) // the owner may have mended it
	frontier.AskJob(c, job)
	return false, nil
}

// CheckIsQueued is false of a pending check that has been put off until its RecheckAt.
func (s *Store) CheckIsQueued(ctx context.Context, p *proof.Proof) (bool, error) {
	c := s.db.Read(ctx, "finding a check")
	queued := c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2`, frontier.ForProof, jobFor(p, p.CheckAt).Subject)
	return queued, c.Err
}

// With and without www, over http and https.
const maxOriginsRefreshed = 4

// RequestRobots asks the crawler to read again a robots.txt that it has read
// before, and the site's others with it.
func (s *Store) RequestRobots(ctx context.Context, root site.URL) error {
	return s.db.Write(ctx, "asking for robots.txt", db.Urgent, func(c *db.Conn) error {
		frontier.LockSites(c, root.Site)
		if !c.Exists(`SELECT 1 FROM origins WHERE site = $1 AND origin = $2`, root.Site, root.Origin()) {
			return db.ErrNotFound
		}
		if err := frontier.CheckNotExcluded(c, frontier.RobotsJobFor(root).URL); err != nil {
			return err
		}
		if c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2 AND asked`, frontier.ForRobots, root.Origin()) {
			return nil
		}
		if next, err := nextRefresh(c, root.Site); err != nil || !next.IsZero() {
			return cmp.Or(err, ErrDailyLimit)
		}
		useAllowance(c, root.Site, frontier.ForRobots, allowance{})
		roots := db.Column[site.URL](c, `SELECT origin FROM origins WHERE site = $1
			ORDER BY origin <> $2, coalesce(read_at, 0) DESC LIMIT $3`, root.Site, root.Origin(), maxOriginsRefreshed)
		for _, other := range roots {
			if other.Site == root.Site {
				frontier.AskJob(c, frontier.RobotsJobFor(other))
			}
		}
		return nil
	})
}

// How a site's daily checks are shared out, so that a stranger cannot use up the owner's.
const (
	checksKeptForOwners = 2
	promptChecksPerLink = 3
	promptChecksPerSite = policy.JobsPerDay - 1
	laterChecksApart    = 6 * time.Hour
)

// allowance is one job that a visitor asked for.
type allowance struct {
	at      time.Time
	proofID int64
	proved  bool
}

// allowancesUsed returns those of the last day, oldest first.
func allowancesUsed(c *db.Conn, name site.Site, purpose frontier.Purpose) []allowance {
	return db.List(c, func(a *allowance) db.Fields { return db.Fields{&a.at, &a.proofID, &a.proved} },
		`SELECT at, proof_id, proved FROM allowances WHERE site = $1 AND purpose = $2 AND at > $3 ORDER BY at`, name, purpose, c.Now.Add(-policy.Day))
}

func useAllowance(c *db.Conn, name site.Site, purpose frontier.Purpose, a allowance) {
	c.Exec(`INSERT INTO allowances (site, purpose, at, proof_id, proved) VALUES ($1, $2, $3, $4, $5)`, name, purpose, c.Now, a.proofID, a.proved)
}

// nextFree returns when fewer than limit will have been used in a day, or zero if that is so now.
func nextFree(used []allowance, limit int) time.Time {
	if len(used) < limit {
		return time.Time{}
	}
	return used[len(used)-limit].at.Add(policy.Day)
}

// NextRefresh returns when a site's robots.txt may next be asked for again, or zero for now.
func (s *Store) NextRefresh(ctx context.Context, name site.Site) (time.Time, error) {
	return nextRefresh(s.db.Read(ctx, "reading a site's allowance"), name)
}

func nextRefresh(c *db.Conn, name site.Site) (time.Time, error) {
	used := allowancesUsed(c, name, frontier.ForRobots)
	return nextFree(used, policy.JobsPerDay), c.Err
}

// nextCheck returns the earliest time at which a link may have its site asked for the token.
func nextCheck(c *db.Conn, p *proof.Proof, proved, insistent bool) (time.Time, error) {
	used := allowancesUsed(c, p.Site, frontier.ForProof)
	hasOwner := c.Exists(`SELECT 1 FROM proofs WHERE site = $1 AND expires_at > $2 AND found_at <> ''`, p.Site, c.Now)
	if c.Err != nil {
		return time.Time{}, c.Err
	}
	next := nextFree(used, policy.JobsPerDay)
	if proved {
		return next, nil
	}
	unproved := slices.DeleteFunc(used, func(a allowance) bool { return a.proved })
	if hasOwner {
		next = dates.Latest(next, nextFree(unproved, policy.JobsPerDay-checksKeptForOwners))
	}
	own := slices.DeleteFunc(slices.Clone(unproved), func(a allowance) bool { return a.proofID != p.ID })
	if len(unproved) >= promptChecksPerSite || len(own) >= promptChecksPerLink || insistent && len(unproved) >= promptChecksPerLink {
		next = dates.Latest(next, unproved[len(unproved)-1].at.Add(laterChecksApart))
	}
	return next, nil
}
