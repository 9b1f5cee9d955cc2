package owner

import (
	"errors"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// explainToOwner answers a proven owner's question about an address or a path of their site, if they have one.
func (s *server) explainToOwner(r *http.Request, form *templates.Form, owner *templates.Owner) error {
	typed := strings.TrimSpace(r.URL.Query().Get(templates.WhyField))
	if typed == "" || !owner.Proved {
		return nil
	}
	form.Values.Set(templates.WhyField, typed)
	u, err := s.ownersURL(r, owner.Subject, typed)
	if _, isMistyped := errors.AsType[site.Problem](err); isMistyped {
		form.RefuseAddress(templates.WhyField, typed, err)
		return nil
	}
	if err != nil {
		return err
	}
	if u.Site != owner.Subject {
		form.Refuse(templates.WhyField, "problem_trail_other_site", phrase.Text("Site", owner.Subject.Unicode()))
		return nil
	}
	owner.Why, err = steering.Explain(r.Context(), s.Store, u, steering.Owner)
	return err
}

// ownersURL puts an address without a scheme on the origin that the crawler has read last.
// Looking for the spelling that the crawl knows would give away a page that was removed in confidence.
func (s *server) ownersURL(r *http.Request, name site.Site, typed string) (site.URL, error) {
	if site.IsPath(typed) {
		typed = name.InURL() + "/" + strings.TrimPrefix(typed, "/")
	}
	u, err := site.ParseAny(typed)
	if err != nil || u.Site != name || strings.Contains(typed, "://") {
		return u, err
	}
	origins, err := s.Store.Frontier.Origins(r.Context(), name)
	if len(origins) > 0 {
		u = origins[0].Root.At(u.Target)
	}
	return u, err
}
