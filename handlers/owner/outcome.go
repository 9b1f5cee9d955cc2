package owner

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// reportOutcome says what came of the action that the query names. It reads
// that from the store, so that a reload or an old link never claims too much.
func (s *server) reportOutcome(ctx context.Context, query url.Values, owner *templates.Owner) (err error) {
	ruleOf := func(key string) site.Rule {
		rule, _ := owner.Subject.RuleAt(site.Scope(query.Get(key)), query.Get("at")) // a bad one is in force nowhere
		return rule
	}
	switch {
	case query.Has("saved"):
		owner.Saved = query.Get("saved") == templates.Fingerprint(owner.Report.Owner)
	case query.Has("excluded"):
		err = s.reportExclusion(ctx, ruleOf("excluded"), owner)
	case query.Has("lifted"):
		owner.Outcome = liftOutcome(ruleOf("lifted"), web.Uses(&templates.Form{Values: query}), owner)
	case query.Has("objected"):
		owner.Outcome = objectionOutcome(query.Get("objected"), owner)
	case query.Has("ended"):
		id, _ := strconv.ParseInt(query.Get("ended"), 10, 64) // 0 is no link's
		owner.Outcome, err = s.endOutcome(ctx, id, owner)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (s *server) reportExclusion(ctx context.Context, rule site.Rule, owner *templates.Owner) error {
	effect, isCounted, err := s.Store.Pages.EffectOf(ctx, rule)
	if err != nil {
		return err
	}
	owner.Excluding = &templates.Excluding{Rule: rule, Effect: effect, IsCounted: isCounted}
	return nil
}

func liftOutcome(rule site.Rule, lifted usage.Set, owner *templates.Owner) []phrase.Phrase {
	if rule.Site == "" {
		return nil
	}
	target := phrase.Text("Target", rule.Readable())
	// A single page's exclusion covers no site or section, not even one that starts with it.
	isElsewhere := func(e exclusion.Exclusion) bool {
		return !e.Covers(rule.Start()) || e.Scope == site.ScopeURL && rule.Scope != site.ScopeURL
	}
	covering := slices.DeleteFunc(slices.Clone(owner.Report.Exclusions), isElsewhere)
	isItsLift := func(change exclusion.Change) bool { return change.Op == exclusion.OpRemove && change.Rule == rule }
	switch {
	case covering.Refused().Includes(lifted):
		return []phrase.Phrase{phrase.New("owner_still_excluded", target)}
	case !slices.ContainsFunc(owner.Changes, isItsLift):
		return nil
	case covering.Excluded():
		return []phrase.Phrase{phrase.New("owner_use_lifted", target)}
	}
	return []phrase.Phrase{phrase.New("owner_lifted", target)}
}

func (s *server) endOutcome(ctx context.Context, id int64, owner *templates.Owner) ([]phrase.Phrase, error) {
	link, err := s.Store.Owners.ProofByID(ctx, id)
	if err != nil || link.Site != owner.Subject || link.EndedAt.IsZero() {
		return nil, err
	}
	return []phrase.Phrase{phrase.New("owner_link_ended", phrase.Number("Links", len(owner.Links)-1))}, nil
}
