package handlers

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

// optOutForm shows what posting its query would ask, and never saves.
func (p *public) optOutForm(x *web.Exchange) error {
	if x.Form.Values.Has("site") {
		if _, question := readOptOut(&x.Form, person); question != nil {
			return x.Show(templates.Ask(x.View(), x.Form, question))
		}
	}
	return x.Show(templates.OptOut(x.View(), x.Form))
}

func (p *public) optOut(x *web.Exchange) error {
	request, question := readOptOut(&x.Form, senderOf(x.R))
	if senderOf(x.R) == person {
		request.Undo, request.EarlierUndo = x.SenderToken(), undoTokenIn(x.Form)
	}
	view := x.View()
	view.Undo = cmp.Or(request.EarlierUndo, request.Undo) // the next answer may come over another network
	if question != nil {
		return x.Reject(templates.Ask(view, x.Form, question))
	}
	var since []time.Time
	x.Save(p.optOuts, len(request.Rules), func() (err error) {
		since, err = p.Store.OptOut(x.Ctx, request)
		return err
	})
	if !x.Form.OK() {
		pointToBulk(x, view)
		return x.Reject(templates.OptOut(view, x.Form))
	}
	query := confirmationQuery(templates.Targets(request.Rules), request.Undo, request.Uses)
	query[replacedField] = templates.Targets(p.replacedBy(x.Ctx, request))
	return x.SendOn(confirmationPath+"?"+query.Encode(), http.StatusOK, optOutAnswerOf(request, since))
}

// replacedBy lists the choices that a request has turned down and its sender has undone.
// One that cannot be read stays in, since the confirmation asks the store again.
func (p *public) replacedBy(ctx context.Context, request exclusion.OptOuts) []site.Rule {
	return slices.DeleteFunc(request.Instead, func(rule site.Rule) bool {
		undo, err := p.Store.Exclusions.UndoState(ctx, rule, request.Undo)
		return err == nil && !undo.IsDone
	})
}

type stopped struct {
	Site  site.Site   `json:"site"`
	Path  string      `json:"path,omitempty"`
	Since time.Time   `json:"since"`
	Uses  []usage.Use `json:"uses,omitempty"`
}

type optOutAnswer struct {
	Sites []stopped `json:"sites"`
}

func optOutAnswerOf(request exclusion.OptOuts, since []time.Time) (answer optOutAnswer) {
	for i, rule := range request.Rules {
		answer.Sites = append(answer.Sites, stopped{
			Site: rule.Site, Path: rule.Path, Since: since[i].Truncate(time.Second), Uses: request.Uses.Limited(),
		})
	}
	return answer
}
