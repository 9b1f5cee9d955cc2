package owner

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// orderedField is in the address that a deletion leads to, and has its time.
const orderedField = "ordered"

// deleteTicked excludes each ticked address and has its copies deleted. It never asks whether one is
// stored, so a page under a legal hold gets the same answer as one that was never seen.
func (s *server) deleteTicked(x *web.Exchange, owner *templates.Owner) ownerChange {
	rules, outcome := tickedRules(&x.Form, owner.Subject), templates.PlaceInList(x.Form)
	return ownerChange{
		isFromList: true,
		outcome:    outcome,
		warning: func() (*templates.Warning, error) {
			stored, isCounted, err := s.Store.Pages.CountForOwner(x.Ctx, rules...)
			return &templates.Warning{Ticked: rules, Pages: stored, IsCounted: isCounted}, err
		},
		do: func() error {
			orderedAt, err := s.Store.DeleteAsOwner(x.Ctx, rules)
			outcome.Set(orderedField, strconv.FormatInt(orderedAt.UnixMilli(), 10))
			return err
		},
	}
}

func tickedRules(form *templates.Form, name site.Site) (rules []site.Rule) {
	ticked := form.Values[templates.TickedField]
	if len(ticked) > pagesPerPart {
		form.Refuse("", "problem_too_many", phrase.Count(pagesPerPart))
		return nil
	}
	for _, address := range ticked {
		rule, err := pageRule(address)
		switch {
		case err != nil:
			form.RefuseAddress("", address, err)
		case rule.Site != name:
			form.RefuseAs("other_site", "", phrase.New("problem_trail_other_site", phrase.Text("Site", name.Unicode())))
		default:
			rules = append(rules, rule)
		}
	}
	if len(rules) == 0 && form.OK() {
		form.Refuse("", "problem_none_ticked")
	}
	slices.SortFunc(rules, func(a, b site.Rule) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(rules)
}

// pageRule takes an address as the list gives it. It guesses nothing, since a wrong guess would delete another page.
func pageRule(address string) (site.Rule, error) {
	u, err := site.ParseURL(address)
	if err != nil {
		return site.Rule{}, err
	}
	return u.Rule()
}

// reportDeletion reads from the store how far the deletion that the query names has come.
func (s *server) reportDeletion(x *web.Exchange, owner *templates.Owner) error {
	milliseconds, _ := strconv.ParseInt(x.R.URL.Query().Get(orderedField), 10, 64)
	if milliseconds <= 0 {
		return nil
	}
	rules, err := s.Store.Pages.OrderedAt(x.Ctx, owner.Subject, time.UnixMilli(milliseconds))
	if err != nil || len(rules) == 0 {
		return err
	}
	effect, isCounted, err := s.Store.Pages.EffectOf(x.Ctx, rules...)
	if errors.Is(err, store.ErrNotFound) {
		return nil // one has just been lifted
	}
	owner.Excluding = &templates.Excluding{Ticked: len(rules), Effect: effect, IsCounted: isCounted}
	return err
}
