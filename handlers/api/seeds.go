package api

import (
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/lists"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
)

type seedRequest struct {
	URL      string `json:"url"`
	Priority int    `json:"priority"`
	Depth    *int   `json:"depth"`
}

type seedsAnswer struct {
	Added    int      `json:"added"`
	Present  int      `json:"already_present"`
	Excluded []string `json:"excluded"`
}

func (s *server) addSeeds(c call) error {
	body, err := readBody[struct {
		Seeds []seedRequest `json:"seeds"`
	}](c)
	if err == nil {
		err = checkBatch("seeds", body.Seeds != nil, len(body.Seeds))
	}
	if err != nil {
		return err
	}
	seeds := make([]store.Seed, len(body.Seeds))
	for i, asked := range body.Seeds {
		if seeds[i], err = lists.NewSeed(asked.Priority, asked.Depth); err == nil {
			seeds[i].URL, err = lists.ParseSeed(asked.URL)
		}
		if err != nil {
			return invalid("seeds[%d]: %v; nothing was queued", i, err)
		}
	}
	if err := s.Store.Audit(c.ctx, c.by(), store.ActionSeed, strconv.Itoa(len(seeds))); err != nil {
		return err
	}
	result, err := s.Store.AddSeeds(c.ctx, seeds, nil)
	if err != nil {
		return err
	}
	answer := seedsAnswer{Added: result.Added, Present: result.Present, Excluded: []string{}}
	for _, u := range result.Excluded {
		answer.Excluded = append(answer.Excluded, u.String())
	}
	web.JSON(c.w, http.StatusOK, answer)
	return nil
}

func (s *server) setScore(c call) error {
	name, err := site.Parse(chi.URLParam(c.r, "site"))
	if err != nil {
		return invalid("site: %v", err)
	}
	body, err := readBody[struct {
		Score *float64 `json:"score"`
	}](c)
	if err == nil {
		err = s.Store.SetScore(c.ctx, name, body.Score, c.by())
	}
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}
