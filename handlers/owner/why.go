package owner

import (
	"context"
	"errors"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// explainToOwner answers a proven owner's question about an address or a path of their site.
func (s *server) explainToOwner(x *web.Exchange, owner *templates.Owner, typed string) error {
	x.Form.Values.Set(templates.WhyField, typed)
	u, err := s.ownersURL(x.Ctx, owner.Subject, typed)
	switch {
	case errors.As(err, new(site.Problem)):
		x.Form.RefuseAddress(templates.WhyField, typed, err)
		return nil
	case err != nil:
		return err
	case u.Site != owner.Subject:
		x.Form.Refuse(templates.WhyField, "problem_trail_other_site", phrase.Text("Site", owner.Subject.Unicode()))
		return nil
	}
	owner.Why, err = steering.Explain(x.Ctx, s.Store, u, steering.Owner)
	return err
}

// ownersURL puts an address without a scheme on the origin that the crawler has read last.
// Looking for the spelling that the crawl knows would give away a page that was removed in confidence.
func (s *server) ownersURL(ctx context.Context, name site.Site, typed string) (site.URL, error) {
	if site.IsPath(typed) {
		typed = name.InURL() + "/" + strings.TrimPrefix(typed, "/")
	}
	u, err := site.ParseAny(typed)
	if err != nil || u.Site != name || strings.Contains(typed, "://") {
		return u, err
	}
	origins, err := s.Store.Frontier.Origins(ctx, name)
	if len(origins) > 0 {
		u = origins[0].Root.At(u.Target)
	}
	return u, err
}
