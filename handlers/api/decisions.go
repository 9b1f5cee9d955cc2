package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/store"
)

const maxProofLength = 500

type verb string

const (
	approve verb = "approve"
	reject  verb = "reject"
	ask     verb = "ask"
	undo    verb = "undo"
)

type decision struct {
	Decision verb   `json:"decision"`
	Revision *int   `json:"revision"`
	Message  string `json:"message"`
	// Proof says what showed control of the site, for a request to lift that has no DNS record.
	Proof string `json:"proof"`
}

func (d decision) check() error {
	switch {
	case !slices.Contains([]verb{approve, reject, ask, undo}, d.Decision):
		return invalid("decision must be approve, reject, ask or undo")
	case d.Revision == nil:
		return invalid("revision must be that of the case as it was read")
	case d.Message == "" && (d.Decision == reject || d.Decision == ask):
		return invalid("%s needs a message for the requester", d.Decision)
	case utf8.RuneCountInString(d.Message) > store.MaxMessageLength:
		return invalid("message must be at most %d characters", store.MaxMessageLength)
	case utf8.RuneCountInString(d.Proof) > maxProofLength:
		return invalid("proof must be at most %d characters", maxProofLength)
	}
	return nil
}

var conflicts = map[error]string{
	store.ErrCaseChanged:   "stale_revision",
	store.ErrCaseClosed:    "decided",
	store.ErrCaseUndecided: "undecided",
	store.ErrUndoOver:      "undo_over",
	store.ErrNoTargets:     "no_targets",
}

func (s *server) decide(c call) error {
	k, err := s.loadCase(c)
	if err != nil {
		return err
	}
	d, err := readBody[decision](c)
	if err != nil {
		return err
	}
	d.Message, d.Proof = strings.TrimSpace(d.Message), strings.TrimSpace(d.Proof)
	if err := d.check(); err != nil {
		return err
	}
	err = s.carryOut(c, k, d)
	for cause, code := range conflicts {
		if errors.Is(err, cause) {
			return refuse(http.StatusConflict, code, cause.Error()+"; nothing was saved")
		}
	}
	if err != nil {
		return err
	}
	s.DeleteIfDue(c.r, k.ID)
	if k, err = s.loadCase(c); err == nil {
		web.JSON(c.w, http.StatusOK, summaryOf(k))
	}
	return err
}

func (s *server) carryOut(c call, k *store.Case, d decision) error {
	by := c.by()
	switch {
	case k.Revision != *d.Revision:
		return store.ErrCaseChanged
	case d.Decision == undo:
		return s.Store.UndoDecision(c.ctx, k.ID, k.Revision, d.Message, by)
	case k.Closed():
		return store.ErrCaseClosed
	case d.Decision == ask:
		return s.Store.Ask(c.ctx, k.ID, k.Revision, d.Message, by)
	}
	by.Reason = string(k.Reason)
	if d.Decision == approve && k.Kind == store.LiftOptOut {
		by.Reason = d.Proof
		if s.ProvedInDNS(c.ctx, k) {
			by.Reason = web.ProofInDNS
		}
		if by.Reason == "" {
			return invalid("the site has no DNS record of control; say in proof what you saw instead")
		}
	}
	var copies store.Copies
	if d.Decision == approve && k.Kind == store.Takedown {
		var err error
		if copies, err = s.Store.CopiesOf(c.ctx, k); err != nil {
			return err
		}
	}
	decided := store.Decision{Revision: k.Revision, Approve: d.Decision == approve, Message: d.Message, Undo: s.Config.Cases.Undo.Std()}
	return s.Store.DecideWithCopies(c.ctx, k.ID, decided, copies.Ticked(), by)
}
