package store

import (
	"context"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CaseKind is what a case is about.
type CaseKind string

// The kinds of case.
const (
	Takedown   CaseKind = "takedown"
	Traffic    CaseKind = "traffic"
	Impostor   CaseKind = "impostor"
	Security   CaseKind = "security"
	LiftOptOut CaseKind = "lift"
	Submission CaseKind = "submission"
)

// CaseState is where a case stands.
type CaseState string

// The states of a case.
const (
	CaseOpen     CaseState = "open"
	CaseWaiting  CaseState = "waiting" // for the requester
	CaseApproved CaseState = "approved"
	CaseRejected CaseState = "rejected"
)

// Reason is why a takedown is asked for.
type Reason string

// The lists of kinds, states and reasons.
var (
	ReportKinds = []CaseKind{Traffic, Impostor, Security, LiftOptOut}
	CaseKinds   = []CaseKind{Takedown, Traffic, Impostor, Security, LiftOptOut, Submission}
	CaseStates  = []CaseState{CaseOpen, CaseWaiting, CaseApproved, CaseRejected}
	Reasons     = []Reason{"privacy", "copyright", "legal", "other"}
)

// The limits on a case's conversation.
const (
	MaxMessageLength = 5000 // characters
	MaxMessages      = 100  // from the requester
)

// Request is what opens a case.
type Request struct {
	Kind    CaseKind
	Reason  Reason
	Urgent  bool
	Targets []site.Rule
	Details string
	Seed    site.URL // for a submitted site
	// EnteredBy names the member of staff who typed in a request that came another way.
	EnteredBy string
}

// Case is a request with what has become of it.
type Case struct {
	ID int64
	Request
	State           CaseState
	Revision        int
	OpenedAt, DueAt time.Time
	Proof           proof.Token
	ClosedAt        time.Time
	DecidedBy       string
	Hold, Deleting  bool
	Deleted         int
	LastChange      int64
	Erased          bool
	Messages        []Message
	// StillExcluded is set if an approved request to lift has left a site excluded by something else.
	StillExcluded time.Time
}

// Message is one turn of a case's conversation. Author is empty for the requester.
type Message struct {
	At           time.Time
	Author, Body string
}

// Closed reports whether the case is decided.
func (k *Case) Closed() bool { return k.State == CaseApproved || k.State == CaseRejected }

// Overdue reports whether staff owe an answer.
func (k *Case) Overdue(now time.Time) bool { return k.State == CaseOpen && k.DueAt.Before(now) }

const caseColumns = `id, kind, reason, urgent, seed, entered_by, state, revision, opened_at, due_at, proof, closed_at, decided_by, hold, deleting, deleted, last_change, erased`

func (k *Case) fields() db.Fields {
	return db.Fields{&k.ID, &k.Kind, &k.Reason, &k.Urgent, &k.Seed, &k.EnteredBy, &k.State, &k.Revision, &k.OpenedAt, &k.DueAt,
		&k.Proof, &k.ClosedAt, &k.DecidedBy, &k.Hold, &k.Deleting, &k.Deleted, &k.LastChange, &k.Erased}
}

func caseSubject(id int64) string { return fmt.Sprint("case ", id) }

// OpenCase returns the case's number and the only copy of its private link's token.
func (s *Store) OpenCase(ctx context.Context, request Request, due time.Duration) (id int64, link secret.Token, err error) {
	link = secret.New()
	err = s.write(ctx, "opening a case", db.Urgent, func(c *conn) error {
		dueAt, state, token := c.Now.Add(due), CaseOpen, ""
		if endOfDay := c.Now.Truncate(policy.Day).Add(policy.Day - time.Millisecond); request.Urgent && endOfDay.Before(dueAt) {
			dueAt = endOfDay
		}
		if request.Kind == LiftOptOut {
			state, token = CaseWaiting, string(secret.New())
		}
		id = db.Value[int64](c, `INSERT INTO cases (link, kind, reason, urgent, state, opened_at, due_at, entered_by, proof, seed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id`,
			link.Hash(), request.Kind, request.Reason, request.Urgent, state, c.Now, dueAt, request.EnteredBy, token, request.Seed.String())
		rows := make([]db.Fields, len(request.Targets))
		for i, rule := range request.Targets {
			asked := rule.Path
			if rule.Scope == site.ScopePrefix && asked != "/" {
				asked += "/" // as it was typed, should a reviewer narrow it to that one page
			}
			rows[i] = db.Fields{id, i, rule.Scope, rule.Site, rule.Path, asked}
		}
		c.Insert(`INSERT INTO case_targets (case_id, position, scope, site, path, asked)`, rows, ``)
		c.addMessage(id, "", request.Details)
		if request.EnteredBy != "" {
			c.audit(By{Actor: request.EnteredBy}, ActionEnterCase, caseSubject(id))
		}
		return nil
	})
	return id, link, err
}

// Case returns a case with its targets and messages, or ErrNotFound.
func (s *Store) Case(ctx context.Context, id int64) (*Case, error) {
	return s.read(ctx, "reading a case").wholeCase(`id = $1`, id)
}

// CaseByLink is Case for the holder of its private link.
func (s *Store) CaseByLink(ctx context.Context, link secret.Token) (*Case, error) {
	return s.read(ctx, "reading a case").wholeCase(`link = $1`, link.Hash())
}

func (c *conn) wholeCase(condition string, key any) (*Case, error) {
	k := &Case{}
	if err := c.MustGet(k.fields(), `SELECT `+caseColumns+` FROM cases WHERE `+condition, key); err != nil {
		return nil, err
	}
	k.Targets = c.targetsOf(k.ID)
	for _, rule := range k.Targets {
		if k.Kind == LiftOptOut && k.State == CaseApproved {
			k.StillExcluded = db.Latest(k.StillExcluded, c.checkOne(rule.Site.Home()).WholeSiteSince())
		}
	}
	k.Messages = db.List(c, func(m *Message) db.Fields { return db.Fields{&m.At, &m.Author, &m.Body} }, `SELECT at, author, body FROM messages WHERE case_id = $1 ORDER BY id`, k.ID)
	return k, c.Err
}

func ruleFields(r *site.Rule) db.Fields { return db.Fields{&r.Scope, &r.Site, &r.Path} }

func (c *conn) targetsOf(id int64) []site.Rule {
	return db.List(c, ruleFields, `SELECT scope, site, path FROM case_targets WHERE case_id = $1 ORDER BY position`, id)
}

func (c *conn) addMessage(id int64, author, body string) {
	if body != "" {
		c.Exec(`INSERT INTO messages (case_id, at, author, body) VALUES ($1, $2, $3, $4)`, id, c.Now, author, db.Storable(body))
	}
}
