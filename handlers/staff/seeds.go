package staff

import (
	"errors"
	"net/url"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) seeds(x *exchange) error { return s.showSeeds(x, nil) }

// showSeeds also says what adding some has just done, unless that is nil.
func (s *server) showSeeds(x *exchange, added *frontier.Seeded) error {
	after, _ := site.ParseURL(x.view.Query.Get("after")) // a damaged cursor starts again
	seeds, err := s.Store.Frontier.Seeds(x.ctx, x.optionalSite(), after, rowsPerPage+1)
	if err != nil {
		return err
	}
	seeds, cursor := onePage(seeds, func(last frontier.SeedLine) string { return last.URL.String() })
	return x.render(console.Seeds(x.view, x.form, seeds, cursor, added))
}

func (x *exchange) typedSeeds() (seeds []frontier.Seed) {
	seed := frontier.Seed{Priority: web.Whole(&x.form, "priority", frontier.MaxPriority), MaxDepth: policy.MaxDepth}
	if strings.TrimSpace(x.form.Values.Get("depth")) != "" {
		seed.MaxDepth = web.Whole(&x.form, "depth", policy.MaxDepth)
	}
	within := x.form.Values.Get("within")
	for _, typed := range web.Addresses(&x.form, "urls") {
		var err error
		seed.URL, err = lists.ParseSeed(typed)
		if err != nil {
			x.form.RefuseAddress("urls", typed, err)
			continue
		}
		seed.Within, err = lists.ParseWithin(seed.URL, within)
		if err != nil {
			x.form.RefuseAddress("within", within, err)
			break
		}
		seeds = append(seeds, seed)
	}
	return seeds
}

func (s *server) addSeeds(x *exchange) error {
	seeds := x.typedSeeds()
	if !x.form.OK() {
		return s.seeds(x)
	}
	if err := s.Store.Frontier.AuditSeeds(x.ctx, x.actor(), seeds); err != nil {
		return err
	}
	added, err := s.Store.Frontier.AddSeeds(x.unhurried(), seeds, nil)
	if err != nil {
		return x.refuse(err, s.seeds)
	}
	x.form.Values = url.Values{}
	return s.showSeeds(x, &added)
}

func (s *server) removeSeedForm(x *exchange) error {
	u, err := site.ParseURL(x.form.Values.Get("url"))
	if err != nil {
		return errors.Join(store.ErrNotFound, err)
	}
	return x.render(console.RemoveSeed(x.view, x.form, u))
}

func (s *server) removeSeed(x *exchange) error {
	u, err := site.ParseURL(x.form.Values.Get("url"))
	by := x.by()
	if err != nil || !x.form.OK() {
		return s.removeSeedForm(x)
	}
	result, err := s.Store.RemoveSeeds(x.unhurried(), []site.URL{u}, web.IsTicked(&x.form, "delete"), by)
	if err != nil {
		return err
	}
	if result.Removed == 0 {
		x.conflict("problem_no_seed")
		return s.removeSeedForm(x)
	}
	return x.partlyDone(console.SeedsPath, "unseeded", result.Pages, result.Deleted)
}
