package crawl

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// changedOrigin has new rules, under which its stored pages must be judged again.
type changedOrigin struct {
	root site.URL
	// showsOtherwise is set where some reader of the page feed may now get other pages, although none is deleted.
	showsOtherwise bool
}

// differsForOtherBots reports whether a new robots.txt may change which pages they can borrow.
func (v *visit) differsForOtherBots(before, after []byte) bool {
	if !v.Policy.HasSeveral() {
		return false
	}
	v.loans.takeCore()
	defer v.loans.core.giveBack()
	old, next := robots.Parse(before), robots.Parse(after)
	return slices.ContainsFunc(v.Policy.Bots, func(bot policy.OtherBot) bool { return !old.SaysTheSameTo(bot.Name, next) })
}

// applyChangedRules runs after the commit that stored them. Should it be cut
// short, each page still meets the new rules at its revisit.
func (v *visit) applyChangedRules(ctx context.Context, step *store.Step) error {
	changed := v.changedOrigins
	v.changedOrigins = nil
	if len(step.Origins) == 0 && step.TDMRep == nil {
		return nil // the response was thrown away
	}
	for _, origin := range changed {
		if err := v.judgeAgain(ctx, origin.root); err != nil {
			return err
		}
		if !origin.showsOtherwise {
			continue
		}
		if err := v.store.ListPagesAgain(ctx, origin.root); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) judgeAgain(ctx context.Context, root site.URL) error {
	defer func() { v.rules = nil }()
	origin, err := v.store.Origin(ctx, root)
	if err != nil {
		return err
	}
	if err := v.holdRules(ctx, origin); err != nil {
		return err
	}
	judge := v.rules.judge(v.Policy.Bot)
	return v.store.ApplyRules(ctx, root, func(page store.Page) (stated usage.Preferences, refusal store.Outcome) {
		v.loans.compute(func() { stated, refusal = judge(page) })
		return stated, refusal
	})
}

// JudgeOf judges stored pages by the copies that are held of their origin's rules.
func JudgeOf(bot policy.Bot, origin store.Origin) store.Judge { return parseRules(origin).judge(bot) }

func (r *originRules) judge(bot policy.Bot) store.Judge {
	names := bot.Names()
	return func(page store.Page) (usage.Preferences, store.Outcome) {
		if !r.file.Check(names, page.URL.Target).Allowed {
			return page.Usage, store.Disallowed
		}
		stated := page.Usage.Merge(r.usage(names, page.URL))
		if page.OverridesTDMRep {
			stated.Mining = page.Usage.Mining
		}
		if stated.RefusesAny(bot.Uses) {
			return stated, store.UseRefused
		}
		return stated, ""
	}
}
