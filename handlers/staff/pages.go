package staff

import (
	"errors"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) listPages(x *exchange) (list console.PageList, err error) {
	if text := x.view.Query.Get("q"); text != "" {
		return s.searchPages(x, pages.Query{Text: text, Site: x.site})
	}
	list.Stored, err = s.Store.Pages.OfSite(x.ctx, x.site, x.after(), rowsPerPage+1)
	list.Stored, list.Cursor = onePage(list.Stored, func(last corpus.StoredPage) string { return strconv.FormatInt(last.ID, 10) })
	return list, err
}

func (s *server) searchPages(x *exchange, query pages.Query) (list console.PageList, err error) {
	const hitsPerPage = 20
	query.Offset, query.Limit = int(min(x.after(), pages.MaxSearchOffset)), hitsPerPage
	results, err := s.Store.Pages.Search(x.ctx, query)
	if errors.Is(err, pages.ErrBadQuery) {
		x.form.Refuse("q", "problem_search")
		return list, nil
	}
	if errors.Is(err, pages.ErrSlowSearch) {
		return list, web.ErrBusy
	}
	list.Hits, list.Unindexed = results.Hits, results.Unindexed
	if next := query.Offset + hitsPerPage; results.More && next <= pages.MaxSearchOffset {
		list.Cursor = strconv.Itoa(next)
	}
	return list, err
}

// findPages searches every site, for a case if the query names one.
func (s *server) findPages(x *exchange) (err error) {
	x.view.Path = "/pages"
	var k *cases.Case
	if id, _ := strconv.ParseInt(x.view.Query.Get("case"), 10, 64); id != 0 {
		k, err = s.Store.Cases.ByID(x.ctx, id)
		if err != nil {
			return err
		}
	}
	var list console.PageList
	if text := x.view.Query.Get("q"); text != "" && x.view.Policy.Crawl.Search {
		list, err = s.searchPages(x, pages.Query{Text: text})
		if err != nil {
			return err
		}
	}
	return x.render(console.FindPages(x.view, x.form, list, k))
}

// addPages adds ticked hits to whatever the case covers by now.
func (s *server) addPages(x *exchange) error {
	k, err := s.Store.Cases.ByID(x.ctx, x.id)
	if err != nil {
		return err
	}
	x.view.Query.Set("case", strconv.FormatInt(k.ID, 10))
	ticked := x.form.Values["page"]
	if len(ticked) == 0 || k.Kind != cases.Takedown {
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
	if err != nil {
		return x.refuse(err, s.findPages)
	}
	return x.partlyDone(console.CasePath(k.ID), "added", added, len(ticked)-added)
}

func (s *server) showPage(x *exchange) error {
	page, err := s.Store.Pages.ByID(x.ctx, x.id)
	if err != nil {
		return err
	}
	versions, err := s.Store.Pages.Versions(x.ctx, x.id, console.MaxVersionsListed)
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(x.view.Query.Get("version"), 10, 64) // without one, the latest
	if version == 0 {
		return x.render(console.PageVersion(x.view, &page, &page.Page, versions))
	}
	shown, err := s.Store.Pages.VersionOf(x.ctx, &page.Page, version)
	if err != nil {
		return err
	}
	return x.render(console.PageVersion(x.view, &page, &shown, versions))
}
