package store

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// finding is one look for a token. Its URL is zero unless a file or a tag was asked for.
type finding struct {
	method proof.Method
	at     site.URL
	result proof.Result
	reply  proof.Reply
}

// isWhereFound is false of a look in some other place than the proof rests on.
func (f finding) isWhereFound(p *Proof) bool {
	return f.method == p.Method && (f.at.Site == "" || f.at == p.FoundAt || p.CheckAt == p.FoundAt)
}

// RecordCheck is RecordReply with nothing to say of what came back.
func (s *Store) RecordCheck(ctx context.Context, p *Proof, method proof.Method, result proof.Result, by By) error {
	return s.RecordReply(ctx, p, method, result, proof.Reply{}, by)
}

// RecordReply records a check that was made without the crawler: in DNS, or by staff.
func (s *Store) RecordReply(ctx context.Context, p *Proof, method proof.Method, result proof.Result, reply proof.Reply, by By) error {
	return s.write(ctx, "recording a check", db.Urgent, func(c *conn) error {
		c.frontier().lockSites(p.Site)
		c.recordFinding(p.ID, finding{method: method, result: result, reply: reply}, by)
		return nil
	})
}

func (c *conn) recordFinding(id int64, f finding, by By) {
	var p Proof
	if !c.Get(p.fields(), `UPDATE proofs SET result = $2, asked = $3, status = $4, cause = $5, detail = $6, touched_at = $7
		WHERE id = $1 AND ended_at IS NULL RETURNING `+proofColumns,
		id, f.result, f.reply.Asked, f.reply.Status, f.reply.Cause, db.Storable(f.reply.Detail), c.Now) {
		return
	}
	outranked := p.Valid(c.Now) && p.Method == proof.DNS && f.method != proof.DNS // DNS proof covers more
	switch {
	case f.result == proof.Found && !outranked:
		c.extendProof(&p, f, by)
	case f.result.MeansGone() && f.isWhereFound(&p) && p.Valid(c.Now):
		c.Exec(`UPDATE proofs SET expires_at = $2, recheck_at = NULL WHERE id = $1`, id, c.Now)
		c.rankSite(p.Site)
		c.auditSite(by, ActionEndLink, p.Site, p.subject(f.method))
	}
}

func (p *Proof) subject(method proof.Method) string {
	return string(p.Site) + " (" + string(method) + ")"
}

func (c *conn) extendProof(p *Proof, f finding, by By) {
	c.Exec(`UPDATE proofs SET method = $2, found_at = $3, seen_at = $4, expires_at = $5, recheck_at = $6 WHERE id = $1`,
		p.ID, f.method, f.at.String(), c.Now, c.Now.Add(ProofLife), c.Now.Add(policy.Day))
	c.frontier().ensureSite(p.Site)
	c.rankSite(p.Site)
	if p.Valid(c.Now) {
		return
	}
	c.auditSite(by, ActionProve, p.Site, p.subject(f.method))
	// A new owner often means that an earlier one has gone.
	c.Exec(`UPDATE proofs SET recheck_at = $3 WHERE site = $1 AND id <> $2 AND expires_at > $3 AND seen_at < $3`, p.Site, p.ID, c.Now)
}

// completeCheck records a check by the crawler. What the site answered settles
// the matter for every link that relies on that address or waits to ask it.
func (c *conn) completeCheck(step *Step) {
	errand := step.Errand
	found := finding{method: proof.MethodAt(errand.URL), at: errand.URL, result: step.Proved, reply: step.Reply}
	if found.reply.Asked == "" {
		found.reply.Asked = errand.URL.String()
	}
	if step.Proved == proof.Found || step.Proved == proof.Missing {
		others := db.List(c, (*Proof).fields, `SELECT `+proofColumns+` FROM proofs WHERE site = $1 AND id <> $2 AND (found_at = $3 AND expires_at > $4
			OR result = $5 AND check_at IN ($3, (SELECT check_at FROM proofs WHERE id = $2)))`, errand.URL.Site, proofIDOf(errand), errand.URL.String(), c.Now, proof.Pending)
		for _, other := range others {
			theirs := found
			theirs.result = other.Token.Judge(step.Published)
			c.frontier().endErrand(other.errand(errand.URL))
			c.recordFinding(other.ID, theirs, ByOwner)
		}
	}
	c.recordFinding(proofIDOf(errand), found, ByOwner)
}

// RequestCheck is AskForCheck for the daily check, or an owner's first.
func (s *Store) RequestCheck(ctx context.Context, p *Proof, at site.URL) error {
	return s.AskForCheck(ctx, p, at, false)
}

// AskForCheck has the crawler look for a proof's token at a URL. If the link must
// wait for its turn, the check is put off and the error is ErrDailyLimit.
// insistent says that whoever asks has had their share, through any link.
func (s *Store) AskForCheck(ctx context.Context, p *Proof, at site.URL, insistent bool) error {
	var putOff bool
	err := s.write(ctx, "asking for a check", db.Urgent, func(c *conn) (err error) {
		putOff, err = c.requestCheck(p, at, insistent)
		return err
	})
	if err == nil && putOff {
		return ErrDailyLimit
	}
	return err
}

func (c *conn) requestCheck(p *Proof, at site.URL, insistent bool) (putOff bool, err error) {
	c.frontier().ensureSite(at.Site)
	c.frontier().lockSites(at.Site)
	if c.checkOne(at).Excluded() {
		return false, ErrExcluded
	}
	if c.Exec(`UPDATE proofs SET touched_at = CASE WHEN result = $2 THEN touched_at ELSE $4 END, result = $2, check_at = $3
		WHERE id = $1 AND ended_at IS NULL`, p.ID, proof.Pending, at.String(), c.Now) == 0 {
		return false, errors.Join(ErrNotFound, c.Err)
	}
	// A check that has not been made yet is only pointed elsewhere, and costs nothing more.
	errand := p.errand(at)
	if !c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2 AND hops = 0`, errand.Purpose, errand.Subject) {
		// A look elsewhere is a stranger's, so that it can neither use up the daily check nor put it off.
		proved := p.Valid(c.Now) && at.Scheme == p.FoundAt.Scheme && at.Host == p.FoundAt.Host && at.Target == p.FoundAt.Target
		if next := c.nextCheck(p, proved, insistent); next.After(c.Now) {
			if p.Valid(c.Now) && !proved && p.RecheckAt.Before(next) {
				next = p.RecheckAt
			}
			c.Exec(`UPDATE proofs SET recheck_at = $2 WHERE id = $1`, p.ID, next)
			return true, nil
		}
		c.useAllowance(at.Site, ForProof, allowance{proofID: p.ID, proved: proved})
		// The owner may have mended a robots.txt that failed. The site's own back-off still holds.
		c.Exec(`UPDATE origins SET retry_at = NULL WHERE site = $1 AND origin = $2`, at.Site, at.Origin())
	}
	c.frontier().askErrand(errand)
	return false, nil
}

// CheckIsQueued is false of a pending check that has been put off until its RecheckAt.
func (s *Store) CheckIsQueued(ctx context.Context, p *Proof) (bool, error) {
	c := s.read(ctx, "finding a check")
	queued := c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2`, ForProof, p.errand(p.CheckAt).Subject)
	return queued, c.Err
}

// ClaimRechecks returns proofs that are due to be checked, those that have waited
// longest first, and not again for a while. Those that have run out
// lose their site's priority.
func (s *Store) ClaimRechecks(ctx context.Context) (due []Proof, err error) {
	r := s.read(ctx, "claiming checks")
	if !r.Exists(`SELECT 1 FROM proofs WHERE recheck_at <= $1`, r.Now) {
		return nil, r.Err
	}
	err = s.write(ctx, "claiming checks", db.Background, func(c *conn) error {
		due = nil
		for _, p := range db.List(c, (*Proof).fields, `SELECT `+proofColumns+` FROM proofs WHERE recheck_at <= $1 ORDER BY touched_at LIMIT 50 {skip_locked}`, c.Now) {
			if len(due) > 0 && c.TimeIsUp() {
				break
			}
			var next time.Time
			if p.Valid(c.Now) {
				due, next = append(due, p), c.Now.Add(min(policy.Day, p.ExpiresAt.Sub(c.Now)))
			} else if p.Result == proof.Pending {
				due, next = append(due, p), c.Now.Add(time.Hour) // in case the caller is cut short
			}
			c.Exec(`UPDATE proofs SET recheck_at = $2 WHERE id = $1`, p.ID, next)
			c.rankSite(p.Site)
		}
		return nil
	})
	return due, err
}
