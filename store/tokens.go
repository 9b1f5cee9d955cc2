package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Grant is something that an API token may do.
type Grant string

// The grants.
const (
	GrantCheck   Grant = "check"
	GrantFeed    Grant = "feed"
	GrantSeeds   Grant = "seeds"
	GrantPages   Grant = "pages"
	GrantProxy   Grant = "proxy"
	GrantCases   Grant = "cases"
	GrantExclude Grant = "exclude"
)

// Grants lists every grant.
var Grants = []Grant{GrantCheck, GrantFeed, GrantSeeds, GrantPages, GrantProxy, GrantCases, GrantExclude}

// APIToken is a program's access. It is a consumer of the change feed from its
// first acknowledgement on.
type APIToken struct {
	Name      string
	Scopes    string // grants, separated by spaces
	CreatedAt time.Time
	Acked     int64
	AckedAt   time.Time
	// Bot is the one that it answers as. Without one, any refusal is a full exclusion.
	Bot string
	// Inspected says that an inspecting proxy has seen it.
	Inspected bool
}

// Allows reports whether the token has a grant.
func (t APIToken) Allows(grant Grant) bool {
	return slices.Contains(strings.Fields(t.Scopes), string(grant))
}

const tokenColumns = `name, scopes, created_at, acked, acked_at, bot, inspected`

func (t *APIToken) fields() db.Fields {
	return db.Fields{&t.Name, &t.Scopes, &t.CreatedAt, &t.Acked, &t.AckedAt, &t.Bot, &t.Inspected}
}

// CreateToken is CreateBotToken for no bot.
func (s *Store) CreateToken(ctx context.Context, typedName string, grants []Grant, by By) (secret.Token, error) {
	return s.CreateBotToken(ctx, typedName, "", grants, by)
}

// CreateBotToken returns the only copy of a new token.
func (s *Store) CreateBotToken(ctx context.Context, typedName, bot string, grants []Grant, by By) (secret.Token, error) {
	name, err := CanonicalName(typedName)
	if err != nil {
		return "", err
	}
	token, scopes := "dst_"+secret.New(), strings.Join(db.Texts(grants), " ")
	return token, s.write(ctx, "creating a token", db.Urgent, func(c *conn) error {
		if c.Exec(`INSERT INTO tokens (name, hash, scopes, created_at, bot) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			name, token.Hash(), scopes, c.Now, bot) == 0 {
			return ErrNameTaken
		}
		c.audit(by, ActionCreateToken, strings.TrimSpace(name+" ("+scopes+") "+bot))
		return nil
	})
}

// RevokeToken takes effect with the token's next use.
func (s *Store) RevokeToken(ctx context.Context, name string, by By) error {
	return s.write(ctx, "revoking a token", db.Urgent, func(c *conn) error {
		if c.Exec(`DELETE FROM tokens WHERE name = $1`, name) == 0 {
			return ErrNotFound
		}
		c.audit(by, ActionRevokeToken, name)
		return nil
	})
}

// Tokens lists the tokens by name.
func (s *Store) Tokens(ctx context.Context) ([]APIToken, error) {
	c := s.read(ctx, "listing tokens")
	tokens := db.List(c, (*APIToken).fields, `SELECT `+tokenColumns+` FROM tokens ORDER BY name`)
	return tokens, c.Err
}

// Token looks a token up, or returns ErrNotFound.
func (s *Store) Token(ctx context.Context, token secret.Token) (APIToken, error) {
	var found APIToken
	err := s.read(ctx, "reading a token").MustGet(found.fields(), `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1`, token.Hash())
	return found, err
}

// UsesOf returns the uses that a token answers for, under the policy that is published now.
func (s *Store) UsesOf(ctx context.Context, token APIToken) (usage.Set, error) {
	if token.Bot == "" {
		return usage.Everything, nil
	}
	c := s.read(ctx, "reading a bot's uses")
	uses := c.terms().UsesOf(token.Bot)
	return uses, c.Err
}

// Acknowledge records that a consumer has applied the change feed up to a
// number. It may go back, as after restoring the consumer from a backup.
func (s *Store) Acknowledge(ctx context.Context, name string, seq int64) error {
	_, err := s.exec(ctx, "saving a consumer's position", db.Urgent, `UPDATE tokens SET acked = $2, acked_at = $3 WHERE name = $1`, name, seq, s.Now())
	return err
}

func (c *conn) loadConfirmations(k *Case) {
	consumers := db.List(c, (*APIToken).fields, `SELECT `+tokenColumns+` FROM tokens WHERE acked_at IS NOT NULL ORDER BY name`)
	for _, consumer := range consumers {
		if consumer.Acked < k.LastChange {
			k.Unconfirmed = append(k.Unconfirmed, consumer.Name)
			continue
		}
		k.Confirmed = append(k.Confirmed, consumer.Name)
		if !slices.ContainsFunc(consumers, func(other APIToken) bool { return other.Bot == consumer.Bot && other.Acked < k.LastChange }) {
			k.ConfirmedBots = append(k.ConfirmedBots, consumer.Bot)
		}
	}
}
