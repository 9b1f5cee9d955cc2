package web

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// CaseRequest reads a takedown or a report, of one of the kinds.
func CaseRequest(form *templates.Form, kinds []store.CaseKind, terms config.Cases) store.Request {
	request := store.Request{Kind: kinds[0], Urgent: IsTicked(form, "urgent")}
	if len(kinds) > 1 {
		request.Kind = Choice(form, "kind", kinds)
	}
	switch request.Kind {
	case store.Takedown:
		request.Targets = Rules(form, "urls", intent.Removal)
		request.Reason = Choice(form, "reason", store.Reasons)
	case store.LiftOptOut, store.Traffic:
		for _, name := range Sites(form, "urls") {
			request.Targets = append(request.Targets, name.Rule())
		}
	default:
		if strings.TrimSpace(form.Values.Get("urls")) != "" {
			request.Targets = Rules(form, "urls", site.RequestedRule)
		}
	}
	request.Details = Text(form, "details", request.Kind == store.Impostor || request.Kind == store.Security, store.MaxMessageLength)
	if terms.FormalNotices {
		request.Notice = formalNotice(form, request.Reason)
	}
	return request
}

const (
	maxNameLength    = 200
	maxContactLength = 500
)

// formalNotice refuses one with any other request, which must not say who asks.
func formalNotice(form *templates.Form, reason store.Reason) store.FormalNotice {
	notice := store.FormalNotice{
		Name:      Text(form, "name", false, maxNameLength),
		Contact:   Text(form, "contact", false, maxContactLength),
		GoodFaith: IsTicked(form, "good_faith"),
	}
	if notice != (store.FormalNotice{}) && !reason.IsLegal() {
		form.Refuse("name", "problem_notice_reason")
	}
	return notice
}
