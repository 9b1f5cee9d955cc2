package handlers

import (
	"maps"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

// optOutForm shows what posting its query would ask, and never saves.
func (p *public) optOutForm(w http.ResponseWriter, r *http.Request) {
	view, form := p.FormView(r), templates.Form{Values: r.URL.Query()}
	form.Values.Del(templates.UndoField) // whoever wrote the link must not know the token
	if form.Values.Has("site") {
		if _, question := readOptOut(&form, person); question != nil {
			p.Render(w, r, http.StatusOK, templates.Ask(view, form, question))
			return
		}
	}
	p.Render(w, r, http.StatusOK, templates.OptOut(view, form))
}

func (p *public) optOut(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	linked := maps.Clone(form.Values)
	linked.Del(templates.UndoField)
	view := p.LookUpView(r, linked)

	from := senderOf(r)
	request, question := readOptOut(&form, from)
	if question != nil {
		p.Render(w, r, http.StatusUnprocessableEntity, templates.Ask(view, form, question))
		return
	}
	var since []time.Time
	status := p.Save(w, r, &form, p.optOuts, len(request.Rules), func() (err error) {
		since, err = p.Store.OptOut(r.Context(), request)
		return err
	})
	switch {
	case !form.OK():
		p.Reject(w, r, status, form, templates.OptOut(view, form))
	case from == program:
		web.JSON(w, http.StatusOK, optOutAnswerOf(request, since))
	default:
		query := confirmationQuery(templates.Targets(request.Rules), request.Undo, request.Uses)
		web.SeeOther(w, r, view.Link(confirmationPath+"?"+query.Encode()))
	}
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
