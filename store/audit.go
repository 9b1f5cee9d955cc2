package store

import (
	"context"
	"math"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// By says who is acting and why, for the audit log.
type By struct {
	Actor  string
	Reason string
}

// Action names something that was done.
type Action string

// The actions in the audit log.
const (
	ActionExclude Action = "exclude"
	ActionLift    Action = "lift"
	ActionImport  Action = "import"
	ActionExport  Action = "export"
	ActionPause   Action = "pause"
	ActionResume  Action = "resume"
	ActionPublish Action = "publish"
	ActionSeed    Action = "seed"

	ActionLiftBurst   Action = "lift_burst"
	ActionThrottle    Action = "throttle"
	ActionScore       Action = "score"
	ActionEnterCase   Action = "enter_case"
	ActionRescope     Action = "rescope"
	ActionMessage     Action = "message"
	ActionApprove     Action = "approve"
	ActionReject      Action = "reject"
	ActionHold        Action = "hold"
	ActionReleaseHold Action = "release_hold"
	ActionDeletePages Action = "delete_pages"

	ActionInvite      Action = "invite"
	ActionSetPassword Action = "set_password"
	ActionSignIn      Action = "sign_in"
	ActionDisable     Action = "disable"
	ActionSetRole     Action = "set_role"
	ActionCreateToken Action = "create_token"
	ActionRevokeToken Action = "revoke_token"
	ActionProve       Action = "prove"
	ActionEndLink     Action = "end_link"
	ActionCreateKey   Action = "create_key"
	ActionBackup      Action = "backup"
)

// AuditEntry is one line of the audit log.
type AuditEntry struct {
	ID int64
	At time.Time
	By
	Action  Action
	Subject string
}

func (c *conn) audit(by By, action Action, subject string) {
	c.Exec(`INSERT INTO audit (at, actor, action, subject, reason) VALUES ($1, $2, $3, $4, $5)`,
		c.Now, db.Storable(by.Actor), action, db.Storable(subject), db.Storable(by.Reason))
}

// Audit records an action that changes nothing else in the store.
func (s *Store) Audit(ctx context.Context, by By, action Action, subject string) error {
	return s.write(ctx, "writing the audit log", db.Urgent, func(c *conn) error {
		c.audit(by, action, subject)
		return nil
	})
}

// AuditLog returns entries older than the ID before, newest first; 0 starts at the newest.
func (s *Store) AuditLog(ctx context.Context, before int64, limit int) ([]AuditEntry, error) {
	if before <= 0 {
		before = math.MaxInt64
	}
	c := s.readInBulk(ctx, "reading the audit log")
	entries := db.List(c, func(e *AuditEntry) db.Fields {
		return db.Fields{&e.ID, &e.At, &e.Actor, &e.Action, &e.Subject, &e.Reason}
	},
		`SELECT id, at, actor, action, subject, reason FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
	return entries, c.Err
}
