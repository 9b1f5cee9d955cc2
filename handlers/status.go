package handlers

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

// standingOf says whether a site, or a section of it, is stopped, and if not, which of its parts are.
func (p *public) standingOf(ctx context.Context, rule site.Rule) (standing templates.SiteStanding, err error) {
	standing = templates.SiteStanding{Site: rule.Site, Path: rule.Path, Typed: rule.Target()}
	standing.Standing, err = p.Store.Exclusions.Standing(ctx, rule.Site)
	if err != nil {
		return standing, err
	}
	if rule.Path != "" {
		section, err := p.Store.Exclusions.StandingOfSection(ctx, rule)
		if err != nil {
			return standing, err
		}
		standing.Section, standing.InSection, standing.Partly = section.OptOut, section.RefusedUses, !section.StopsAll
	}
	if !standing.Stopped() {
		standing.Within, err = p.Store.Exclusions.SectionsWithin(ctx, rule)
	}
	return standing, err
}

// lookUp returns the standing of each address.
func (p *public) lookUp(ctx context.Context, addresses []web.Address) (sites []templates.SiteStanding, err error) {
	for _, address := range addresses {
		standing, err := p.standingOf(ctx, address.Rule)
		if err != nil {
			return nil, err
		}
		// The button beside the answer must mean what was typed, and no more.
		standing.Typed = address.Typed
		sites = append(sites, standing)
	}
	return sites, nil
}

type statusAnswer struct {
	Site     site.Site `json:"site"`
	Excluded bool      `json:"excluded"`
	Since    time.Time `json:"since,omitzero"`
	LiftedAt time.Time `json:"lifted_at,omitzero"`
	DeleteAt time.Time `json:"delete_at,omitzero"`
	Section  *stopped  `json:"section,omitempty"`
	// Refused is set where some uses are refused at the whole site, and others are not.
	Refused []usage.Use `json:"refused_uses,omitempty"`
	// RefusedInSection is set where more are refused at the path, but not all.
	RefusedInSection []usage.Use `json:"refused_uses_in_section,omitempty"`
	Domain           site.Site   `json:"domain,omitempty"`
	// Record is set where the site itself has said so, in DNS.
	Record *recordStatus `json:"dns_record,omitempty"`
	// Sections lie within what was asked about.
	Sections     []stopped   `json:"sections,omitempty"`
	MoreSections bool        `json:"more_sections,omitempty"`
	Bots         []botStatus `json:"bots"`
}

type recordStatus struct {
	Since time.Time   `json:"since"`
	Uses  []usage.Use `json:"uses,omitempty"`
}

type botStatus struct {
	Name     string `json:"name"`
	Excluded bool   `json:"excluded"`
	// InSection is set where it is stopped only in the section that was asked about.
	InSection bool `json:"excluded_from_section,omitempty"`
	// Tunnelled is set in its place where the bot's proxy cannot see that section.
	Tunnelled bool `json:"tunnelled,omitempty"`
}

func statusAnswerOf(s templates.SiteStanding, view templates.View) statusAnswer {
	answer := statusAnswer{
		Site:         s.Site,
		Excluded:     !s.Since.IsZero(),
		Since:        s.Since.Truncate(time.Second),
		LiftedAt:     s.LiftedAt.Truncate(time.Second),
		DeleteAt:     s.DeleteAt.Truncate(time.Second),
		Refused:      s.RefusedUses.Uses().Limited(),
		Domain:       s.Domain,
		MoreSections: s.Within.More,
	}
	if s.Refused() != s.RefusedUses.Uses() {
		answer.RefusedInSection = s.Refused().Limited()
	}
	if s.Records.Excluded() {
		since := s.Records.RefusedSince(s.Records.Refused())
		answer.Record = &recordStatus{Since: since.Truncate(time.Second), Uses: s.Records.Refused().Limited()}
	}
	for _, section := range s.Within.Shown {
		answer.Sections = append(answer.Sections, stopped{
			Site: section.Site, Path: section.Path, Since: section.Since.Truncate(time.Second), Uses: section.Uses.Limited(),
		})
	}
	if s.Section.Path != "" && !s.Partly {
		answer.Section = &stopped{Site: s.Section.Site, Path: s.Section.Path, Since: s.Section.Since.Truncate(time.Second)}
	}
	for _, bot := range view.Policy.Each() {
		status := botStatus{Name: bot.Bot.Name, Excluded: !s.RefusedUses.Stop(bot.Bot).IsZero()}
		if !status.Excluded && !s.InSection.Stop(bot.Bot).IsZero() {
			status.Tunnelled = view.MayTunnel(bot)
			status.InSection = !status.Tunnelled
		}
		answer.Bots = append(answer.Bots, status)
	}
	return answer
}

func (p *public) status(x *web.Exchange) error {
	view, typed := x.View(), x.Form.Values.Get("site")
	if !x.Form.Values.Has("site") && !web.WantsJSON(x.R) {
		return x.Show(templates.Status(view, x.Form, nil))
	}
	addresses := web.AskedAbout(&x.Form, "site")
	// A JSON answer has room for one.
	if x.Form.OK() && len(addresses) > 1 && web.WantsJSON(x.R) {
		x.Form.RefuseAddress("site", typed, site.TooMany)
	}
	if !x.Form.OK() {
		return x.Reject(templates.Status(view, x.Form, nil))
	}
	sites, err := p.lookUp(x.Ctx, addresses)
	if err != nil {
		return err
	}
	page := templates.Status(view, x.Form, templates.WithDoubts(sites, typed))
	return x.Answer(statusAnswerOf(sites[0], view), page)
}
