package store

import (
	"context"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/site"
)

const (
	// ProofLife is how long a check that passed counts. Rechecks start halfway.
	ProofLife = 14 * policy.Day
	// VerifiedPriority is the least priority of a site whose owner has a valid proof.
	VerifiedPriority = 5
)

// Proof is one person's claim to a site.
type Proof struct {
	ID        int64
	Site      site.Site
	Token     proof.Token
	Method    proof.Method
	FoundAt   site.URL
	Result    proof.Result
	ExpiresAt time.Time
}

// Valid reports whether control is proved now.
func (p *Proof) Valid(now time.Time) bool { return p.ExpiresAt.After(now) }

// CoversSubdomains is true only of DNS proof, and not where other people hold the names below.
func (p *Proof) CoversSubdomains() bool { return p.Method == proof.DNS && p.Site.OwnsSubdomains() }

// Covers reports whether the proof gives control of a site now.
func (p *Proof) Covers(name site.Site, now time.Time) bool {
	return p.Valid(now) && (name == p.Site || p.CoversSubdomains() && name.Within(p.Site) && name.SameOwner(p.Site))
}

const proofColumns = `id, site, token, method, found_at, result, expires_at`

func (p *Proof) fields() fields {
	return fields{&p.ID, &p.Site, &p.Token, &p.Method, (*urlColumn)(&p.FoundAt), &p.Result, &p.ExpiresAt}
}

// StartProof returns the only copy of a new private link's token.
func (s *Store) StartProof(ctx context.Context, name site.Site) (secret.Token, error) {
	link := secret.New()
	_, err := s.exec(ctx, urgent, `INSERT INTO proofs (link, site, token, touched_at) VALUES ($1, $2, $3, $4)`, link.Hash(), name, secret.New(), s.Now())
	return link, err
}

func (s *Store) findProof(ctx context.Context, condition string, args ...any) (*Proof, error) {
	p := &Proof{}
	return p, s.read(ctx).mustGet(p.fields(), `SELECT `+proofColumns+` FROM proofs WHERE `+condition, args...)
}

// ProofByLink returns the proof behind a private link, or ErrNotFound.
func (s *Store) ProofByLink(ctx context.Context, link secret.Token) (*Proof, error) {
	return s.findProof(ctx, `link = $1`, link.Hash())
}

// ProofByToken returns the site's proof with a published token, or ErrNotFound.
func (s *Store) ProofByToken(ctx context.Context, name site.Site, token proof.Token) (*Proof, error) {
	return s.findProof(ctx, `site = $1 AND token = $2`, name, storable(string(token)))
}

// ProofOf returns the proof that an errand checks, or ErrNotFound.
func (s *Store) ProofOf(ctx context.Context, errand *Errand) (*Proof, error) {
	return s.findProof(ctx, `id = $1`, errand.proofID())
}

func (e *Errand) proofID() int64 {
	id, _ := strconv.ParseInt(e.Subject, 10, 64) // 0 is no proof's
	return id
}

// RecordCheck records a check that was made without the crawler: in DNS, or by staff.
func (s *Store) RecordCheck(ctx context.Context, p *Proof, method proof.Method, result proof.Result, by By) error {
	return s.write(ctx, urgent, func(c *conn) error {
		c.recordCheck(p.ID, method, site.URL{}, result, by)
		return nil
	})
}

func (c *conn) recordCheck(id int64, method proof.Method, at site.URL, result proof.Result, by By) {
	var p Proof
	if !c.get(p.fields(), `UPDATE proofs SET result = $2, touched_at = $3 WHERE id = $1 RETURNING `+proofColumns, id, result, c.now) || result != proof.Found {
		return
	}
	if p.Method == proof.DNS && method != proof.DNS && p.Valid(c.now) {
		return // DNS proof covers more
	}
	c.exec(`UPDATE proofs SET method = $2, found_at = $3, expires_at = $4, recheck_at = $5 WHERE id = $1`,
		id, method, at.String(), c.now.Add(ProofLife), c.now.Add(ProofLife/2))
	c.ensureSite(p.Site)
	c.rankSite(p.Site)
	if !p.Valid(c.now) {
		c.audit(by, ActionProve, string(p.Site)+" ("+string(method)+")")
	}
}

func (c *conn) rankSite(name site.Site) {
	least := 0
	if c.exists(`SELECT 1 FROM proofs WHERE site = $1 AND expires_at > $2`, name, c.now) {
		least = VerifiedPriority
	}
	c.exec(`UPDATE sites SET priority = {greatest}(seed_priority, $2) WHERE site = $1`, name, least)
}

// RequestCheck asks the crawler to look for a proof's token at a URL.
func (s *Store) RequestCheck(ctx context.Context, p *Proof, at site.URL) error {
	return s.write(ctx, urgent, func(c *conn) error {
		if err := c.requestErrand(&Errand{Purpose: ForProof, Subject: strconv.FormatInt(p.ID, 10), URL: at}); err != nil {
			return err
		}
		c.exec(`UPDATE proofs SET result = $2, touched_at = $3 WHERE id = $1`, p.ID, proof.Pending, c.now)
		return nil
	})
}

// ClaimRechecks returns proofs that are due to be checked again, and will not
// return them again today. Those that have run out lose their site's priority.
func (s *Store) ClaimRechecks(ctx context.Context) (due []Proof, err error) {
	r := s.read(ctx)
	if !r.exists(`SELECT 1 FROM proofs WHERE recheck_at <= $1`, r.now) {
		return nil, r.err
	}
	err = s.write(ctx, background, func(c *conn) error {
		due = nil
		for _, p := range list(c, (*Proof).fields, `SELECT `+proofColumns+` FROM proofs WHERE recheck_at <= $1 LIMIT 50 {skip_locked}`, c.now) {
			var next time.Time
			if p.Valid(c.now) {
				due, next = append(due, p), c.now.Add(min(policy.Day, p.ExpiresAt.Sub(c.now)))
			}
			c.exec(`UPDATE proofs SET recheck_at = $2 WHERE id = $1`, p.ID, next)
			c.rankSite(p.Site)
		}
		return nil
	})
	return due, err
}
