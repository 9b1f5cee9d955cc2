package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// By says who is acting and why, for the audit log.
type By struct {
	Actor  string
	Reason string
}

// forCase gives a case as the reason, for what its decision does outside it.
func (by By) forCase(id int64) By { return By{Actor: by.Actor, Reason: fmt.Sprint("case ", id)} }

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

	ActionRemoveSeed  Action = "remove_seed"
	ActionRecrawl     Action = "recrawl"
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
	ActionEndHold     Action = "end_hold" // by restoring; ActionReleaseHold deletes
	ActionUndo        Action = "undo"
	ActionReopen      Action = "reopen"
	ActionAppeal      Action = "appeal"
	ActionObject      Action = "object"
	ActionAssign      Action = "assign"
	ActionRejectSpam  Action = "reject_spam"
	ActionLiftCase    Action = "lift_case"
	ActionSetReason   Action = "set_reason"

	ActionInvite           Action = "invite"
	ActionSetPassword      Action = "set_password"
	ActionSignIn           Action = "sign_in"
	ActionDisable          Action = "disable"
	ActionSetRole          Action = "set_role"
	ActionCreateToken      Action = "create_token"
	ActionRevokeToken      Action = "revoke_token"
	ActionProve            Action = "prove"
	ActionEndLink          Action = "end_link"
	ActionCreateKey        Action = "create_key"
	ActionCreateAuthority  Action = "create_authority"
	ActionCreateReceiptKey Action = "create_receipt_key"
	ActionRecordDataSet    Action = "record_data_set"
	ActionForgetDataSet    Action = "forget_data_set"
	ActionBackup           Action = "backup"
	ActionEnable           Action = "enable"
	ActionStartCodes       Action = "start_codes"
	ActionStopCodes        Action = "stop_codes"
	ActionRecover          Action = "recover"
)

// Actions lists every action.
var Actions = []Action{
	ActionExclude, ActionLift, ActionLiftBurst, ActionImport, ActionExport, ActionPause, ActionResume, ActionPublish, ActionSeed,
	ActionThrottle, ActionScore, ActionEnterCase, ActionAssign, ActionRescope, ActionSetReason, ActionMessage, ActionApprove, ActionReject,
	ActionRejectSpam, ActionUndo, ActionReopen, ActionAppeal, ActionObject, ActionLiftCase, ActionHold, ActionReleaseHold, ActionEndHold,
	ActionDeletePages, ActionInvite, ActionSetPassword, ActionSignIn, ActionDisable, ActionEnable, ActionSetRole, ActionStartCodes,
	ActionStopCodes, ActionRecover, ActionCreateToken, ActionRevokeToken, ActionProve, ActionEndLink, ActionCreateKey, ActionBackup,
	ActionCreateAuthority, ActionCreateReceiptKey, ActionRecordDataSet, ActionForgetDataSet, ActionRemoveSeed, ActionRecrawl,
}

func (c *conn) audit(by By, action Action, subject string) (id int64) {
	return db.Value[int64](c, `INSERT INTO audit (at, actor, action, subject, reason) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		c.Now, db.Storable(by.Actor), action, db.Storable(subject), db.Storable(by.Reason))
}

func (c *conn) auditSite(by By, action Action, name site.Site, subject string) {
	c.Exec(`INSERT INTO audit_topics (id, site, case_id) VALUES ($1, $2, 0)`, c.audit(by, action, subject), name)
}

func (c *conn) auditRule(by By, action Action, rule site.Rule) {
	c.auditUses(by, action, rule, usage.Everything)
}

func (c *conn) auditUses(by By, action Action, rule site.Rule, uses usage.Set) {
	c.auditSite(by, action, rule.Site, Describe(rule, uses))
}

// auditCase names the case by its number alone, since the log outlives what was written in it.
func (c *conn) auditCase(by By, action Action, id int64, details ...string) {
	subject := strings.Join(append([]string{fmt.Sprint("case ", id)}, details...), ": ")
	c.Exec(`INSERT INTO audit_topics (id, site, case_id) VALUES ($1, '', $2)`, c.audit(by, action, subject), id)
}

// Audit records an action that changes nothing else in the store.
func (s *Store) Audit(ctx context.Context, by By, action Action, subject string) error {
	return s.write(ctx, "writing the audit log", db.Urgent, func(c *conn) error {
		c.audit(by, action, subject)
		return nil
	})
}
