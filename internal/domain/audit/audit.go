// Package audit names what people do, for the audit log, and the events that staff are notified of.
package audit

import "fmt"

// By says who is acting and why, for the audit log.
type By struct {
	Actor  string
	Reason string
}

// ByOwner stands in the audit log for whoever has proved control.
var ByOwner = By{Actor: "verified owner"}

// ByServe stands for what serve does on a schedule.
var ByServe = By{Actor: "serve"}

// ByRecord stands for the removal of an opt-out record.
var ByRecord = By{Actor: "DNS record", Reason: "withdrawn"}

// ByUndo stands for whoever undid their own opt-out.
var ByUndo = By{Actor: "opt-out form", Reason: "undo"}

// ForCase gives a case as the reason, for what its decision does outside it.
func (by By) ForCase(id int64) By { return By{Actor: by.Actor, Reason: fmt.Sprint("case ", id)} }

// Action names something that was done.
type Action string

// The actions in the audit log.
const (
	Exclude Action = "exclude"
	Lift    Action = "lift"
	Import  Action = "import"
	Export  Action = "export"
	Pause   Action = "pause"
	Resume  Action = "resume"
	Publish Action = "publish"
	Seed    Action = "seed"

	RemoveSeed         Action = "remove_seed"
	Recrawl            Action = "recrawl"
	LiftBurst          Action = "lift_burst"
	Throttle           Action = "throttle"
	Score              Action = "score"
	EnterCase          Action = "enter_case"
	Rescope            Action = "rescope"
	Message            Action = "message"
	Approve            Action = "approve"
	Reject             Action = "reject"
	Hold               Action = "hold"
	EndHoldByDeleting  Action = "release_hold"
	DeletePages        Action = "delete_pages"
	DeleteHidden       Action = "delete_hidden"
	DeleteVersions     Action = "delete_versions"
	EndHoldByRestoring Action = "end_hold"
	Undo               Action = "undo"
	Reopen             Action = "reopen"
	Appeal             Action = "appeal"
	Object             Action = "object"
	Assign             Action = "assign"
	RejectSpam         Action = "reject_spam"
	LiftCase           Action = "lift_case"
	SetReason          Action = "set_reason"

	Invite           Action = "invite"
	SetPassword      Action = "set_password"
	SignIn           Action = "sign_in"
	Disable          Action = "disable"
	SetRole          Action = "set_role"
	CreateToken      Action = "create_token"
	RevokeToken      Action = "revoke_token"
	Prove            Action = "prove"
	EndLink          Action = "end_link"
	CreateKey        Action = "create_key"
	CreateAuthority  Action = "create_authority"
	CreateReceiptKey Action = "create_receipt_key"
	RecordDataSet    Action = "record_data_set"
	ForgetDataSet    Action = "forget_data_set"
	Backup           Action = "backup"
	Restore          Action = "restore"
	Enable           Action = "enable"
	StartCodes       Action = "start_codes"
	StopCodes        Action = "stop_codes"
	Recover          Action = "recover"
)

// Actions lists every action.
var Actions = []Action{
	Exclude, Lift, LiftBurst, Import, Export, Pause, Resume, Publish, Seed,
	Throttle, Score, EnterCase, Assign, Rescope, SetReason, Message, Approve, Reject,
	RejectSpam, Undo, Reopen, Appeal, Object, LiftCase, Hold, EndHoldByDeleting, EndHoldByRestoring,
	DeletePages, DeleteHidden, DeleteVersions, Invite, SetPassword, SignIn, Disable, Enable, SetRole, StartCodes,
	StopCodes, Recover, CreateToken, RevokeToken, Prove, EndLink, CreateKey, Backup,
	CreateAuthority, CreateReceiptKey, RecordDataSet, ForgetDataSet, RemoveSeed, Recrawl, Restore,
}

// Event is something that staff are notified of, by mail and by the webhook.
type Event string

// The events.
const (
	CaseOpened   Event = "case.opened"
	CaseOverdue  Event = "case.overdue"
	CaseReplied  Event = "case.replied"
	CaseDecided  Event = "case.decided"
	CaseReopened Event = "case.reopened"
	OptOutBurst  Event = "opt_outs.burst"
	OwnedOptOut  Event = "opt_out.owned_site"
	ListFailed   Event = "list.failed"
	Test         Event = "test"
)
