package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

const (
	maxRows   = 1000
	maxOffset = 1_000_000
)

func (s *server) status(c call) error {
	status, err := s.Store.Reports.Status(c.ctx)
	if err == nil {
		web.JSON(c.w, http.StatusOK, steering.StatusRecordOf(status))
	}
	return err
}

type sitesAnswer struct {
	Sites []steering.SiteRecord `json:"sites"`
	More  bool                  `json:"more"`
}

func (c call) siteFilter() (filter reports.SiteFilter, err error) {
	query := c.r.URL.Query()
	filter.Prefix = steering.SitePrefix(query.Get("q"))
	filter.Group = reports.SiteGroup(query.Get("only"))
	filter.Order = reports.SiteOrder(query.Get("sort"))
	switch {
	case filter.Group != "" && !slices.Contains(reports.SiteGroups, filter.Group):
		return filter, invalid("only must be one of %v", reports.SiteGroups)
	case filter.Order != "" && !slices.Contains(reports.SiteOrders, filter.Order):
		return filter, invalid("sort must be one of %v", reports.SiteOrders)
	}
	filter.Offset, err = c.number("offset", 0, 0, maxOffset)
	if err != nil {
		return filter, err
	}
	filter.Limit, err = c.number("limit", 100, 1, maxRows)
	return filter, err
}

func (s *server) listSites(c call) error {
	filter, err := c.siteFilter()
	if err != nil {
		return err
	}
	limit := filter.Limit
	filter.Limit++
	lines, err := s.Store.Reports.Sites(c.ctx, filter)
	if err != nil {
		return err
	}
	answer := sitesAnswer{Sites: []steering.SiteRecord{}, More: len(lines) > limit}
	for _, line := range lines[:min(len(lines), limit)] {
		answer.Sites = append(answer.Sites, steering.SiteRecordOf(line, locales.English))
	}
	web.JSON(c.w, http.StatusOK, answer)
	return nil
}

// meant reads an address in a field of that name.
func (s *server) meant(c call, field, typed string) (site.URL, error) {
	u, err := steering.Meant(c.ctx, s.Store, typed)
	if problem, isTheClients := errors.AsType[site.Problem](err); isTheClients {
		return u, invalid("%s: %v", field, problem)
	}
	return u, err
}

func (s *server) meantURLs(c call, typed []string) (urls []site.URL, err error) {
	if typed == nil || len(typed) > maxRows {
		return nil, invalid("urls must be a list of up to %d", maxRows)
	}
	urls = make([]site.URL, len(typed))
	for i := range typed {
		urls[i], err = s.meant(c, fmt.Sprintf("urls[%d]", i), typed[i])
		if err != nil {
			return nil, err
		}
	}
	return urls, nil
}

// optionalSite is empty for every site.
func optionalSite(typed string) (site.Site, error) {
	if typed == "" {
		return "", nil
	}
	name, err := steering.ParseSite(typed)
	if err != nil {
		return "", invalid("site: %v", err)
	}
	return name, nil
}

func (s *server) why(c call) error {
	u, err := s.meant(c, "url", c.r.URL.Query().Get("url"))
	if err != nil {
		return err
	}
	explanation, err := steering.Explain(c.ctx, s.Store, u, steering.Operator)
	if err == nil {
		web.JSON(c.w, http.StatusOK, explanation.Record(locales.English))
	}
	return err
}

type recrawlAnswer struct {
	Due     int      `json:"due"`
	Refused []result `json:"refused"`
}

func (s *server) recrawl(c call) error {
	body, err := readBody[struct {
		URLs []string `json:"urls"`
		Site string   `json:"site"`
	}](c)
	switch {
	case err != nil:
		return err
	case (body.Site == "") == (body.URLs == nil):
		return invalid("give either urls or site")
	case body.Site != "":
		return s.recrawlSite(c, body.Site)
	}
	urls, err := s.meantURLs(c, body.URLs)
	if err != nil {
		return err
	}
	answer := recrawlAnswer{Refused: []result{}}
	for _, u := range urls {
		switch wasDisallowed, err := s.Store.Frontier.Recrawl(c.ctx, u, c.by()); {
		case wasDisallowed:
			answer.Refused = append(answer.Refused, result{
				URL:   u.String(),
				Error: "It is disallowed, and is fetched only if robots.txt has changed.",
			})
		case err == nil:
			answer.Due++
		case steering.NotRecrawled(err) != "":
			message := locales.English(phrase.New(steering.NotRecrawled(err)))
			answer.Refused = append(answer.Refused, result{
				URL:      u.String(),
				Excluded: errors.Is(err, frontier.ErrExcluded),
				Error:    message,
			})
		default:
			return err
		}
	}
	web.JSON(c.w, http.StatusOK, answer)
	return nil
}

func (s *server) recrawlSite(c call, typed string) error {
	name, err := optionalSite(typed)
	if err != nil {
		return err
	}
	due, err := s.Store.Frontier.RecrawlSite(c.ctx, name, c.by())
	if problem := steering.NotRecrawled(err); problem != "" {
		return invalid("site: %s", locales.English(phrase.New(problem)))
	}
	if err == nil {
		web.JSON(c.w, http.StatusOK, recrawlAnswer{Due: due, Refused: []result{}})
	}
	return err
}
