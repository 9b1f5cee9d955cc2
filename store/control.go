package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Control is the state that every worker obeys.
type Control struct {
	Paused        bool
	PolicyVersion int64
	PolicyDigest  Digest
}

// DigestOf returns a policy's digest.
func DigestOf(p policy.Policy) Digest {
	sum := sha256.Sum256([]byte(p.Encode()))
	return Digest(hex.EncodeToString(sum[:12]))
}

// Published is a dated version of the policy.
type Published struct {
	policy.Policy
	Version int64
	At      time.Time
}

// PolicyMismatchError means a worker's configuration is not the published one.
type PolicyMismatchError struct{ Keys []string }

func (e *PolicyMismatchError) Error() string {
	return "this configuration differs from the policy on the bot page in: " + strings.Join(e.Keys, ", ")
}

// Control returns the pause switch and which policy is published.
func (s *Store) Control(ctx context.Context) (Control, error) {
	var control Control
	err := s.read(ctx, "reading the pause switch").MustGet(db.Fields{&control.Paused, &control.PolicyVersion, &control.PolicyDigest},
		`SELECT paused, policy_version, policy_digest FROM control`)
	return control, err
}

// SetPaused stops or restarts all fetching.
func (s *Store) SetPaused(ctx context.Context, paused bool, by By) error {
	return s.write(ctx, "setting the pause switch", db.Urgent, func(c *conn) error {
		if c.Exec(`UPDATE control SET paused = $1 WHERE paused <> $1`, paused) > 0 {
			c.audit(by, map[bool]Action{true: ActionPause, false: ActionResume}[paused], "")
		}
		return nil
	})
}

// Published returns the current policy, or the default one with version 0.
func (s *Store) Published(ctx context.Context) (Published, error) {
	c := s.read(ctx, "reading the policy")
	published := c.published()
	return published, c.Err
}

func (c *conn) published() Published {
	var published Published
	var body string
	c.Get(db.Fields{&published.Version, &published.At, &body},
		`SELECT version, published_at, body FROM policies JOIN control ON version = policy_version`)
	var err error
	published.Policy, err = policy.Decode(body)
	c.Fail(err)
	return published
}

// Publisher says which command offers a policy.
type Publisher string

// A crawl may publish only where no serve ever has.
const (
	ByServe Publisher = "serve"
	ByCrawl Publisher = "crawl"
)

// Publish makes p the current policy if it differs from it.
func (s *Store) Publish(ctx context.Context, p policy.Policy, publisher Publisher) error {
	return s.write(ctx, "publishing the policy", db.Urgent, func(c *conn) error {
		served := db.Value[bool](c, `SELECT served FROM control {lock}`)
		current := c.published()
		keys := current.Differences(p)
		if served && publisher == ByCrawl && len(keys) > 0 {
			return &PolicyMismatchError{Keys: keys}
		}
		version := current.Version
		if version == 0 || len(keys) > 0 {
			version++
			c.Exec(`INSERT INTO policies (version, published_at, body) VALUES ($1, $2, $3)`, version, c.Now, p.Encode())
			c.audit(By{Actor: string(publisher), Reason: strings.Join(keys, ", ")}, ActionPublish, fmt.Sprint(version))
			c.adopt(current.Crawl, p.Crawl)
			c.oweRereading(current, p.Crawl)
			c.adoptUses(current.Bot.UseSet(), p, version)
		}
		c.Exec(`UPDATE control SET served = $1, policy_version = $2, policy_digest = $3`, served || publisher == ByServe, version, DigestOf(p))
		return nil
	})
}

// adopt applies a new policy to decisions made under the old. Deletions are
// only brought forward, since owners were promised the earlier terms.
func (c *conn) adopt(old, next policy.Crawl) {
	c.Exec(`UPDATE sites SET not_before = NULL, waiting = '', ready_at = $1
		WHERE lease IS NULL AND due_at <= $1 AND waiting {texts $2}`, c.Now, db.Texts([]Wait{WaitPace, WaitCap, WaitScope, WaitUnreachableBot}))
	if next.OnOptOut == policy.KeepOnOptOut {
		return
	}
	grace := next.RemovalGrace.Std()
	if old.OnOptOut == policy.KeepOnOptOut {
		c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $1 WHERE NOT hides AND path = ''`, c.Now.Add(grace))
	}
	if next.RemovalGrace < old.RemovalGrace {
		c.Exec(`UPDATE exclusions SET purge_at = {least}(purge_at, since + $1) WHERE purge_at IS NOT NULL`, grace)
	}
}

// decodedPolicies saves parsing the policy for every opt-out.
var decodedPolicies sync.Map

// terms returns the published policy, which the caller must not change.
func (c *conn) terms() *policy.Policy {
	digest := db.Value[Digest](c, `SELECT policy_digest FROM control`)
	cached, _ := decodedPolicies.Load(digest)
	terms, found := cached.(*policy.Policy)
	if !found {
		terms = new(c.published().Policy)
		decodedPolicies.Store(DigestOf(*terms), terms)
	}
	return terms
}

// Policies returns the published versions from one down, newest first.
func (s *Store) Policies(ctx context.Context, newest int64, limit int) (versions []Published, err error) {
	c := s.readInBulk(ctx, "listing published policies")
	var version Published
	var body string
	c.Each(db.Fields{&version.Version, &version.At, &body}, func() {
		version.Policy, err = policy.Decode(body)
		c.Fail(err)
		versions = append(versions, version)
	}, `SELECT version, published_at, body FROM policies WHERE version <= $1 ORDER BY version DESC LIMIT $2`, newest, limit)
	return versions, c.Err
}
