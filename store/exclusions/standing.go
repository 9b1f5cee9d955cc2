package exclusions

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Standing returns what anyone may know about a site.
func (s *Store) Standing(ctx context.Context, name site.Site) (standing exclusion.Standing, err error) {
	c := s.db.Read(ctx, "reading a site's standing")
	verdict, err := Verdict(c, name.Home())
	if err != nil {
		return standing, err
	}
	if !verdict.OfWholeSite().Excluded() {
		standing.LiftedAt = db.Value[time.Time](c, `SELECT max(at) FROM changes WHERE op = 'remove' AND site = $1 AND path = ''`, name)
		return standing, c.Err
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return standing, err
	}
	standing = verdict.Standing(terms)
	standing.Domain = verdict.DomainAbove(name)
	standing.HidesPages = corpus.Hides(exclusion.Exclusion{Rule: name.Rule(), Source: exclusion.FromForm}, terms.Crawl)
	// What any other source does to the pages would tell a takedown from a hold.
	optOuts := append(verdict.OfWholeSite().From(exclusion.FromForm), standing.Records...)
	for _, optOut := range optOuts.For(terms.Bot.UseSet()) {
		deleteAt, err := GraceEnd(c, optOut)
		if err != nil {
			return standing, err
		}
		standing.HidesPages = standing.HidesPages || optOut.Hides
		if earliest := dates.Earliest(standing.DeleteAt, deleteAt); !earliest.Equal(standing.DeleteAt) {
			standing.DeleteAt, standing.DeletesByRecord = earliest, optOut.Source == exclusion.FromDNS
		}
	}
	return standing, nil
}

// StandingOfSection returns what anyone may know about a section.
func (s *Store) StandingOfSection(ctx context.Context, rule site.Rule) (standing exclusion.SectionStanding, err error) {
	c := s.db.Read(ctx, "reading a section's opt-out")
	verdict, err := Verdict(c, rule.Start())
	if err != nil {
		return standing, err
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return standing, err
	}
	return verdict.SectionStanding(terms), nil
}

// SectionsWithin lists what the form has stopped below a site or a section. No other source is public.
func (s *Store) SectionsWithin(ctx context.Context, rule site.Rule) (exclusion.Sections, error) {
	const fromForm = `site {texts $1} AND source = 'form'`
	c := s.db.Read(ctx, "listing a site's opt-outs")
	names := db.Texts(rule.Site.Spellings())
	var starts db.TextList
	for _, divider := range site.Dividers {
		starts = append(starts, rule.Path+string(divider))
	}
	paths := db.Column[string](c, `SELECT DISTINCT path FROM exclusions WHERE `+fromForm+` AND substr(path, 1, $2) {texts $3} ORDER BY path LIMIT $4`,
		names, len(rule.Path)+1, starts, exclusion.MaxSectionsShown+1)
	optOuts := list(c, fromForm+` AND path {texts $2} ORDER BY path, since`, names, db.TextList(paths))
	return exclusion.SectionsOf(optOuts), c.Err
}

// OptOutAround returns the widest public exclusion around a site or a section, or ErrNotFound.
func (s *Store) OptOutAround(ctx context.Context, asked site.Rule) (widest site.Rule, holding exclusion.Verdict, err error) {
	verdict, err := Verdict(s.db.Read(ctx, "reading an opt-out"), asked.Start())
	if err != nil {
		return widest, nil, err
	}
	widest, holding, found := verdict.OptOutAround(asked)
	if !found {
		return widest, nil, db.ErrNotFound
	}
	return widest, holding, nil
}

// ToLift returns the public exclusions at and within an address. A rule may come more than once.
func (s *Store) ToLift(ctx context.Context, asked site.Rule) ([]site.Rule, error) {
	standing, err := s.Standing(ctx, asked.Site)
	if err != nil {
		return nil, err
	}
	// The sections of a site that is stopped as a whole are listed to nobody.
	var within exclusion.Sections
	if standing.Since.IsZero() {
		within, err = s.SectionsWithin(ctx, asked)
		if err != nil {
			return nil, err
		}
	}
	verdict, err := Verdict(s.db.Read(ctx, "finding what to lift"), asked.Start())
	return verdict.ToLift(asked, within), err
}
