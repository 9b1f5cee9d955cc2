package staff

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// window reads the form's times. It ends no later than the preview, so that a
// lift never takes an opt-out that nobody saw.
func (x *exchange) window() dates.Window {
	now := x.view.Now.Truncate(time.Second)
	read := func(field string, unset time.Time) time.Time {
		typed := x.form.Values.Get(field)
		if len(typed) == len("2006-01-02T15:04") {
			typed += ":00"
		}
		at, err := time.Parse(console.WindowLayout, typed)
		switch {
		case typed == "" && x.r.Method == http.MethodGet:
			at = unset
		case err != nil:
			x.form.Refuse(field, "problem_date")
			return unset
		case at.After(now):
			at = now
		}
		x.form.Values.Set(field, at.Format(console.WindowLayout))
		return at
	}
	window := dates.Window{From: read("from", now.Add(-time.Hour)), To: read("to", now)}
	if window.To.Before(window.From) {
		x.form.Refuse("to", "problem_times")
	}
	return window
}

func (s *server) burst(x *exchange) error { return s.previewBurst(x, x.window()) }

func (s *server) previewBurst(x *exchange, window dates.Window) error {
	const optOutsPerPage = 200
	passed := x.offset()
	count, page, err := s.Store.Exclusions.OptOutsFrom(x.ctx, window, passed, optOutsPerPage)
	if err != nil {
		return err
	}
	var cursor string
	if passed+len(page) < count {
		cursor = strconv.Itoa(passed + optOutsPerPage)
	}
	// The next page is of this same window, even if it was left to end now.
	x.view.Query.Set("from", x.form.Values.Get("from"))
	x.view.Query.Set("to", x.form.Values.Get("to"))
	return x.render(console.BurstPreview(x.view, x.form, count, page, cursor))
}

// sitesToKeep refuses a name that is not in the window, since a slip in it would lift the site that was meant.
func (s *server) sitesToKeep(x *exchange, window dates.Window) ([]site.Site, error) {
	if strings.TrimSpace(x.form.Values.Get("keep")) == "" {
		return nil, nil
	}
	keep := web.Sites(&x.form, "keep")
	found, err := s.Store.Exclusions.OptedOutIn(x.ctx, window, keep)
	for _, name := range keep {
		if !slices.Contains(found, name) {
			x.form.Refuse("keep", "problem_not_in_burst", phrase.Text("Site", name.Unicode()))
		}
	}
	return keep, err
}

func (s *server) liftBurst(x *exchange) error {
	window, by := x.window(), x.by()
	keep, err := s.sitesToKeep(x, window)
	if err != nil {
		return err
	}
	if !x.form.OK() {
		return s.previewBurst(x, window)
	}
	lifted, err := s.Store.Exclusions.LiftOptOuts(x.unhurried(), window, keep, by)
	if err != nil {
		return err
	}
	return x.done("/exclusions", "lifted", int64(lifted))
}
