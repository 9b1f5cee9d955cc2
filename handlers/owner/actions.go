package owner

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// ownerAction reads a form and returns the change that it asks for.
type ownerAction func(*server, *web.Exchange, *templates.Owner) ownerChange

type ownerChange struct {
	do func() error
	// outcome is the query with which the owner's page then reports what came of it.
	outcome url.Values
	// warning returns what to confirm first, or nil if the change can be undone.
	warning func() (*templates.Warning, error)
	// setsLimits and doOnTrial mark the changes that can clear the way for a check.
	setsLimits bool
	doOnTrial  func() error
	// isFromList marks a change that goes back to the list of stored pages.
	isFromList bool
}

var ownerActions = map[string]ownerAction{
	"check":   (*server).checkProof,
	"pace":    (*server).setPace,
	"pause":   (*server).setPause,
	"exclude": (*server).excludeAsOwner,
	"delete":  (*server).deleteTicked,
	"lift":    (*server).liftAsOwner,
	"end":     (*server).endLink,
	"object":  (*server).objectToRemoval,
}

func (s *server) actAsOwner(x *web.Exchange) error {
	owner, err := s.ownerOf(x.R)
	if err != nil {
		return err
	}
	name := x.Form.Values.Get("action")
	action := ownerActions[name]
	if action == nil || (name != "check" && !owner.Proved) || !owner.Proof.EndedAt.IsZero() {
		x.Form.RefuseAs("owner_expired", "", phrase.New("owner_refused"))
		x.Status = http.StatusForbidden
		return s.renderOwner(x, owner)
	}
	change := action(s, x, owner)
	if x.Form.OK() && name != "check" {
		leeway, err := s.Desk.LeewayOf(x.Ctx, owner.Proof, s.Policy().Crawl)
		if err != nil {
			return err
		}
		change.do = change.allowedBy(leeway)
		if change.do == nil {
			return s.checkFirst(x, owner)
		}
	}
	// A person is asked before what cannot be undone.
	if x.Form.OK() && change.warning != nil && !x.Form.Values.Has(templates.ConfirmField) && !web.WantsJSON(x.R) {
		warning, err := change.warning()
		if err != nil {
			return err
		}
		if warning != nil {
			return x.Reject(templates.Warn(x.View(), x.Form, owner, warning))
		}
	}
	x.Save(s.ToolLimit, 1, change.do)
	return s.answerChange(x, owner, change)
}

// answerChange goes back to the page that the form was on, with its faults or its outcome.
func (s *server) answerChange(x *web.Exchange, owner *templates.Owner, change ownerChange) error {
	path, render := ownersPath(x), s.renderOwner
	if change.isFromList {
		path, render = path+templates.PagesPath, s.listPages
	}
	if !x.Form.OK() {
		return render(x, owner)
	}
	next := path + "?site=" + url.QueryEscape(owner.Subject.InURL())
	if len(change.outcome) > 0 {
		next += "&" + change.outcome.Encode()
	}
	return x.SeeOther(next)
}

func ownersPath(x *web.Exchange) string { return "/owner/" + url.PathEscape(string(web.LinkOf(x.R))) }

func (s *server) endLink(x *web.Exchange, owner *templates.Owner) ownerChange {
	id, _ := strconv.ParseInt(x.Form.Values.Get("link"), 10, 64) // 0 is no link's
	return ownerChange{
		outcome: url.Values{"ended": {strconv.FormatInt(id, 10)}},
		warning: func() (*templates.Warning, error) {
			links, err := s.Store.Owners.LinksTo(x.Ctx, owner.Subject)
			for _, link := range links {
				if link.ID == id && link.Site == owner.Subject {
					return &templates.Warning{Link: &link}, err
				}
			}
			return nil, err
		},
		do: func() error {
			err := s.Store.Owners.EndLink(x.Ctx, owner.Subject, id, audit.ByOwner)
			if errors.Is(err, store.ErrNotFound) {
				x.Form.Refuse("", "problem_no_link")
				return nil
			}
			return err
		},
	}
}
