package staff

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/desk"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const maxRevision = 1 << 30

var caseButtons = []desk.Action{desk.Approve, desk.Reject, desk.Ask, desk.Save, desk.Undo, desk.Reopen}

var caseConfirmations = map[desk.Action]string{
	desk.Approve: "approved", desk.Reject: "rejected", desk.Ask: "asked", desk.Undo: "undone", desk.Reopen: "reopened",
}

// actOnCase takes all that was typed on a case's page. It is one form, so that no button drops any of it.
func (s *server) actOnCase(x *exchange) error {
	k, err := s.loadCase(x)
	if err != nil {
		return err
	}
	request, err := s.readCaseForm(x, k)
	if err != nil {
		return s.refuseOnCase(x, err)
	}
	plan, err := s.Desk.Prepare(x.ctx, k, request)
	if err != nil || !x.form.OK() {
		return s.refuseOnCase(x, err)
	}
	progress, err := plan.CarryOut(x.ctx)
	if progress != desk.NothingSaved {
		x.forgetEdits()
	}
	switch {
	case err != nil:
		return s.refuseOnCase(x, err)
	case progress == desk.Done:
		// The case itself comes next, so that a second click or key finds no other case's buttons.
		return x.done(console.CasePath(k.ID), caseConfirmations[request.Action], k.ID)
	case plan.ChangesAddresses:
		x.view.Done = phrase.New("staff_done_rescoped")
	default:
		x.view.Done = phrase.New("staff_done_saved")
	}
	return s.showCase(x)
}

func (s *server) readCaseForm(x *exchange, k *cases.Case) (request desk.Request, err error) {
	if err := s.insertReply(x); err != nil {
		return request, err
	}
	request = desk.Request{
		Action:   web.Choice(&x.form, "action", caseButtons),
		Actor:    x.view.Member.Name,
		Revision: web.Whole(&x.form, "revision", maxRevision),
		Message:  web.Typed(&x.form, "message"),
		Proof:    web.Typed(&x.form, "proof"),
		Ticks:    x.ticks(),
	}
	// The list of uses is a part of the Approve button, and is sent with the others too.
	if uses := web.Uses(&x.form); uses != usage.Everything && request.Action == desk.Approve {
		request.Uses = &uses
	}
	if limits := web.Limits(&x.form); limits != (policy.Limits{}) {
		request.Limits = &limits
	}
	if web.IsTicked(&x.form, "hold") {
		request.Hold = new(true)
	}
	request.Edits, err = s.readEdits(x, k)
	return request, err
}

// insertReply puts the chosen saved reply before whatever was typed.
func (s *server) insertReply(x *exchange) error {
	chosen := x.form.Values.Get("reply")
	if chosen == "" {
		return nil
	}
	x.form.Values.Del("reply")
	replies, err := s.Store.Cases.SavedReplies(x.ctx)
	at := slices.IndexFunc(replies, func(reply casebook.SavedReply) bool { return reply.Title == chosen })
	if at < 0 {
		x.form.Refuse("reply", "problem_choose")
		return err
	}
	x.form.Values.Set("message", strings.TrimSpace(replies[at].Body+"\n\n"+x.form.Values.Get("message")))
	return nil
}
