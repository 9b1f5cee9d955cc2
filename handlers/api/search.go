package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/pages"
)

type searchAnswer struct {
	Results   []hit  `json:"results"`
	More      bool   `json:"more,omitempty"`
	Unindexed int    `json:"unindexed,omitempty"`
	Warning   string `json:"warning,omitempty"`
}

type hit struct {
	URL       string    `json:"url"`
	Title     string    `json:"title"`
	Snippet   string    `json:"snippet"`
	Language  string    `json:"language,omitempty"`
	FetchedAt time.Time `json:"fetched_at"`
}

func (s *server) search(c call) error {
	query, err := c.searchQuery()
	if err != nil {
		return err
	}
	query.Borrower, err = s.borrowerOf(c)
	if err != nil {
		return err
	}
	if !s.Policy().Crawl.Search {
		return invalid("crawl.search is off, so there is no index")
	}
	found, err := s.Store.Pages.Search(c.ctx, query)
	switch {
	case errors.Is(err, pages.ErrBadQuery):
		return invalid("%v", err)
	case errors.Is(err, pages.ErrSlowSearch):
		return refuse(http.StatusServiceUnavailable, "busy", err.Error())
	case err != nil:
		return err
	}
	answer := searchAnswer{Results: []hit{}, More: found.More, Unindexed: found.Unindexed, Warning: s.warningFor(query.Borrower)}
	for _, page := range found.Hits {
		answer.Results = append(answer.Results, hit{page.URL.String(), page.Title, page.Snippet, page.Language, page.FetchedAt})
	}
	web.JSON(c.w, http.StatusOK, answer)
	return nil
}

func (c call) searchQuery() (query pages.Query, err error) {
	values := c.r.URL.Query()
	query.Text, query.Language = values.Get("q"), values.Get("language")
	query.Limit, err = c.number("limit", 20, 1, maxPages)
	if err != nil {
		return query, err
	}
	query.Offset, err = c.number("offset", 0, 0, pages.MaxSearchOffset)
	if err != nil || !values.Has("site") {
		return query, err
	}
	query.Site, err = site.Parse(values.Get("site"))
	if err != nil {
		return query, invalid("site: %v", err)
	}
	return query, nil
}
