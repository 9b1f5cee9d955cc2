package store

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// LinksTo returns the proofs that give control of a site now, the oldest first.
func (s *Store) LinksTo(ctx context.Context, name site.Site) ([]Proof, error) {
	c := s.read(ctx, "listing owners' links")
	proofs := db.List(c, (*Proof).fields, `SELECT `+proofColumns+` FROM proofs WHERE site {texts $1} AND expires_at > $2 ORDER BY id`,
		db.Texts(name.Home().RuleSites()), c.Now)
	return slices.DeleteFunc(proofs, func(p Proof) bool { return !p.Covers(name, c.Now) }), c.Err
}

// NoteUse records that a link with a valid proof was opened, for the site's other owners to see.
func (s *Store) NoteUse(ctx context.Context, p *Proof) error {
	_, err := s.exec(ctx, "noting a link's use", db.Urgent, `UPDATE proofs SET used_at = $2 WHERE id = $1`, p.ID, s.Now())
	return err
}

// EndLink takes a link's power away for good, even if its token stays published.
// It returns ErrNotFound unless that link has a valid proof of exactly this site.
func (s *Store) EndLink(ctx context.Context, name site.Site, id int64, by By) error {
	return s.write(ctx, "ending an owner's link", db.Urgent, func(c *conn) error {
		c.frontier().lockSites(name)
		var p Proof
		err := c.MustGet(p.fields(), `UPDATE proofs SET ended_at = $3, expires_at = $3, recheck_at = NULL, result = ''
			WHERE id = $1 AND site = $2 AND expires_at > $3 RETURNING `+proofColumns, id, name, c.Now)
		if err != nil {
			return err
		}
		c.frontier().endErrand(p.errand(site.URL{}))
		c.rankSite(name)
		c.auditSite(by, ActionEndLink, p.Site, p.subject(p.Method))
		return nil
	})
}

// FeedKey lets a feed reader see the site's history. It does not lead back to
// the private link, which can also act.
func (p *Proof) FeedKey() string {
	return fmt.Sprintf("%d-%.32s", p.ID, secret.Token("feed "+p.linkHash).Hash())
}

// ProofByFeedKey returns the proof whose FeedKey this is, or ErrNotFound.
func (s *Store) ProofByFeedKey(ctx context.Context, key string) (*Proof, error) {
	number, _, _ := strings.Cut(key, "-")
	id, _ := strconv.ParseInt(number, 10, 64) // 0 is no proof's
	p, err := s.ProofByID(ctx, id)
	if err == nil && subtle.ConstantTimeCompare([]byte(p.FeedKey()), []byte(key)) != 1 {
		return nil, ErrNotFound
	}
	return p, err
}
