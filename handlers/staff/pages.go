package staff

import (
	"errors"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) listPages(x *exchange, name site.Site) (list console.PageList, err error) {
	if text := x.view.Query.Get("q"); text != "" {
		return s.searchPages(x, store.Query{Text: text, Site: name})
	}
	list.Stored, err = s.Store.PagesOf(x.ctx, name, x.after(), rowsPerPage+1)
	list.Stored, list.Cursor = onePage(list.Stored, func(last store.StoredPage) string { return strconv.FormatInt(last.ID, 10) })
	return list, err
}

func (s *server) searchPages(x *exchange, query store.Query) (list console.PageList, err error) {
	const hitsPerPage = 20
	query.Offset, query.Limit = int(min(x.after(), store.MaxSearchOffset)), hitsPerPage
	results, err := s.Store.Find(x.ctx, query)
	if errors.Is(err, store.ErrBadQuery) {
		x.form.Refuse("q", "problem_search")
		return list, nil
	}
	if errors.Is(err, store.ErrSlowSearch) {
		return list, web.ErrBusy
	}
	list.Hits, list.Unindexed = results.Hits, results.Unindexed
	if next := query.Offset + hitsPerPage; results.More && next <= store.MaxSearchOffset {
		list.Cursor = strconv.Itoa(next)
	}
	return list, err
}

// findPages searches every site, for a case if the query names one.
func (s *server) findPages(x *exchange) (err error) {
	x.view.Path = "/pages"
	var k *store.Case
	if id, _ := strconv.ParseInt(x.view.Query.Get("case"), 10, 64); id != 0 {
		k, err = s.Store.Case(x.ctx, id)
		if err != nil {
			return err
		}
	}
	var list console.PageList
	if text := x.view.Query.Get("q"); text != "" && x.view.Policy.Crawl.Search {
		list, err = s.searchPages(x, store.Query{Text: text})
		if err != nil {
			return err
		}
	}
	return x.render(console.FindPages(x.view, x.form, list, k))
}

// addPages adds ticked hits to whatever the case covers by now.
func (s *server) addPages(x *exchange) error {
	k, err := s.loadCase(x)
	if err != nil {
		return err
	}
	x.view.Query.Set("case", strconv.FormatInt(k.ID, 10))
	ticked := x.form.Values["page"]
	if len(ticked) == 0 || k.Kind != store.Takedown {
		x.form.Refuse("", "problem_tick_pages")
		return s.findPages(x)
	}
	var urls []site.Rule
	for _, target := range ticked {
		rule, err := site.ParseRule(site.ScopeURL, target)
		if err != nil {
			x.form.RefuseAddress("", target, err)
			return s.findPages(x)
		}
		urls = append(urls, rule)
	}
	added, err := s.Desk.AddPages(x.ctx, k, urls, x.actor())
	if message := caseConflict(err); message != "" {
		x.conflict(message, phrase.Number("Most", store.MaxTargets))
		return s.findPages(x)
	}
	if err != nil {
		return err
	}
	return x.partlyDone(console.CasePath(k.ID), "added", added, len(ticked)-added)
}

func (s *server) showPage(x *exchange) error {
	id, err := x.id()
	if err != nil {
		return err
	}
	page, err := s.Store.PageByID(x.ctx, id)
	if err != nil {
		return err
	}
	versions, err := s.Store.Versions(x.ctx, id, console.MaxVersionsListed)
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(x.view.Query.Get("version"), 10, 64) // without one, the latest
	if version == 0 {
		return x.render(console.PageVersion(x.view, &page, &page.Page, versions))
	}
	shown, err := s.Store.VersionOf(x.ctx, &page.Page, version)
	if err != nil {
		return err
	}
	return x.render(console.PageVersion(x.view, &page, &shown, versions))
}
