package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// ProofLife is how long a check that passed counts, unless a later one finds the token gone.
	ProofLife = 14 * policy.Day
	// VerifiedPriority is the least priority of a site whose owner has a valid proof.
	VerifiedPriority = 5
)

// Proof is one person's claim to a site.
type Proof struct {
	ID   int64
	Site site.Site
	// Host is the name as it was typed, with any www.
	Host  string
	Token proof.Token
	// Method, FoundAt and SeenAt are of the last check that passed.
	Method    proof.Method
	FoundAt   site.URL
	SeenAt    time.Time
	ExpiresAt time.Time
	// Result and Reply are of the last check. CheckAt is where the last one by file or tag started.
	Result  proof.Result
	Reply   proof.Reply
	CheckAt site.URL
	// RecheckAt is also when a pending check that was put off will be asked for.
	RecheckAt       time.Time
	UsedAt, EndedAt time.Time
	linkHash        string
}

// Valid reports whether control is proved now.
func (p *Proof) Valid(now time.Time) bool { return p.ExpiresAt.After(now) }

// CoversSubdomains is true only of DNS proof, and not where other people hold the names below.
func (p *Proof) CoversSubdomains() bool { return p.Method == proof.DNS && p.Site.OwnsSubdomains() }

// CoversSubdomainsOf is CoversSubdomains for any site that the proof covers.
func (p *Proof) CoversSubdomainsOf(subject site.Site) bool {
	return p.CoversSubdomains() && subject.OwnsSubdomains()
}

// MayLift decides for a site that the proof covers. It is never true of what staff, an import or a takedown put in force.
func (p *Proof) MayLift(subject site.Site, e Exclusion) bool {
	if e.Site != subject || !slices.Contains(OwnersSources, e.Source) {
		return false
	}
	return e.Scope != site.ScopeDomain || p.CoversSubdomainsOf(subject)
}

// Covers reports whether the proof gives control of a site now.
func (p *Proof) Covers(name site.Site, now time.Time) bool {
	return p.Valid(now) && (name == p.Site || p.CoversSubdomains() && name.Within(p.Site) && name.SameOwner(p.Site))
}

const proofColumns = `id, site, host, token, method, found_at, seen_at, expires_at, result, asked, status, cause, detail,
	check_at, recheck_at, used_at, ended_at, link`

func (p *Proof) fields() db.Fields {
	return db.Fields{&p.ID, &p.Site, &p.Host, &p.Token, &p.Method, &p.FoundAt, &p.SeenAt, &p.ExpiresAt,
		&p.Result, &p.Reply.Asked, &p.Reply.Status, &p.Reply.Cause, &p.Reply.Detail,
		&p.CheckAt, &p.RecheckAt, &p.UsedAt, &p.EndedAt, &p.linkHash}
}

// StartProof is StartProofAt for a site's own name.
func (s *Store) StartProof(ctx context.Context, name site.Site) (secret.Token, error) {
	return s.StartProofAt(ctx, name.Home())
}

// StartProofAt returns the only copy of a new private link's token.
func (s *Store) StartProofAt(ctx context.Context, home site.URL) (secret.Token, error) {
	link := secret.New()
	return link, s.StartProofWith(ctx, home, link)
}

// StartProofWith does nothing if the link has been used before.
func (s *Store) StartProofWith(ctx context.Context, home site.URL, link secret.Token) error {
	_, err := s.exec(ctx, "starting a proof", db.Urgent, `INSERT INTO proofs (link, site, host, token, touched_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (link) DO NOTHING`, link.Hash(), home.Site, home.Host, secret.New(), s.Now())
	return err
}

func (s *Store) findProof(ctx context.Context, condition string, args ...any) (*Proof, error) {
	p := &Proof{}
	return p, s.read(ctx, "reading a proof").MustGet(p.fields(), `SELECT `+proofColumns+` FROM proofs WHERE `+condition, args...)
}

// ProofByLink returns the proof behind a private link, or ErrNotFound.
func (s *Store) ProofByLink(ctx context.Context, link secret.Token) (*Proof, error) {
	return s.findProof(ctx, `link = $1`, link.Hash())
}

// ProofByID returns a proof, or ErrNotFound.
func (s *Store) ProofByID(ctx context.Context, id int64) (*Proof, error) {
	return s.findProof(ctx, `id = $1`, id)
}

// ProofByToken returns the site's proof with a published token, or ErrNotFound.
func (s *Store) ProofByToken(ctx context.Context, name site.Site, token proof.Token) (*Proof, error) {
	return s.findProof(ctx, `site = $1 AND token = $2 AND ended_at IS NULL`, name, db.Storable(string(token)))
}

// ProofOf returns the proof that an errand checks, or ErrNotFound.
func (s *Store) ProofOf(ctx context.Context, errand *Errand) (*Proof, error) {
	return s.findProof(ctx, `id = $1 AND ended_at IS NULL`, proofIDOf(errand))
}

func proofIDOf(e *Errand) int64 {
	id, _ := strconv.ParseInt(e.Subject, 10, 64) // 0 is no proof's
	return id
}

func (p *Proof) errand(at site.URL) *Errand {
	return &Errand{Purpose: ForProof, Subject: strconv.FormatInt(p.ID, 10), URL: at}
}

func (c *conn) rankSite(name site.Site) {
	least := 0
	if c.Exists(`SELECT 1 FROM proofs WHERE site = $1 AND expires_at > $2`, name, c.Now) {
		least = VerifiedPriority
	}
	c.Exec(`UPDATE sites SET priority = {greatest}(seed_priority, $2) WHERE site = $1`, name, least)
}
