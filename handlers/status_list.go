package handlers

import (
	"cmp"
	"net/url"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	maxStatusItems = 1000
	// That many of the longest names, or of long addresses.
	maxStatusListBytes = 512 << 10
)

// statusLists serves POST /status. It changes nothing, so it takes posts from any origin.
type statusLists struct {
	*public
	// working has one place, so that all lists together take one core and one of the store's readers from the form.
	working *web.Lane
}

func (p *public) statusListRoute(r chi.Router) {
	const atOnce, perClient = 16, 4
	s := statusLists{public: p, working: web.NewLane(1, 1)}
	r = r.With(web.AlwaysJSON, p.InLane(web.NewLane(atOnce, perClient)), p.JSONAsForm(maxStatusListBytes))
	r.Post("/status", p.HandleUpTo(maxStatusListBytes, s.serve))
}

// listedStatus is what GET /status says of one item: its status, or its mistakes.
type listedStatus struct {
	*statusAnswer
	Errors []templates.Fault `json:"errors,omitempty"`
}

func (s statusLists) serve(x *web.Exchange) error {
	var items []string
	var mistake error
	err := s.working.Run(x.Ctx, s.Client(x.R), func() { items, mistake = intent.Items(x.Form.Values["site"], maxStatusItems) })
	if err != nil {
		return err
	}
	if len(x.Form.Values["meant"]) > maxStatusItems {
		mistake = site.TooMany
	}
	if mistake != nil {
		x.Form.RefuseAddress("site", "", mistake)
		return x.Reject(nil)
	}
	// A site's sections can make its answer thousands of times as long as its name.
	return web.StreamJSON(x, "sites", func(yield func(listedStatus, error) bool) {
		for _, item := range items {
			if !yield(s.inTurn(x, item)) {
				return
			}
		}
	})
}

// inTurn takes a turn for each item, so that lists share the lane and a slow reader does not hold it.
func (s statusLists) inTurn(x *web.Exchange, item string) (status listedStatus, err error) {
	busy := s.working.Run(x.Ctx, s.Client(x.R), func() { status, err = s.statusOf(x, item) })
	return status, cmp.Or(busy, err)
}

func (s statusLists) statusOf(x *web.Exchange, item string) (listedStatus, error) {
	form := templates.Form{Values: url.Values{"site": {item}, "meant": x.Form.Values["meant"]}}
	addresses := web.AskedAbout(&form, "site")
	if form.OK() && len(addresses) > 1 {
		form.RefuseAddress("site", item, site.TooMany)
	}
	if !form.OK() {
		return listedStatus{Errors: form.Faults}, nil
	}
	sites, err := s.lookUp(x.Ctx, addresses)
	if err != nil {
		return listedStatus{}, err
	}
	return listedStatus{statusAnswer: new(statusAnswerOf(sites[0], s.View(x.R)))}, nil
}
