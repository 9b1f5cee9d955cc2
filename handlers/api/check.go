package api

import (
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

type result struct {
	URL      string `json:"url"`
	Excluded bool   `json:"excluded"`
	// Error is set for a URL that cannot be judged, which counts as excluded.
	Error string `json:"error,omitempty"`
}

func (s *server) check(c call, typed []string) ([]result, error) {
	reader, err := s.readerOf(c)
	if err != nil {
		return nil, err
	}
	results, urls := make([]result, len(typed)), make([]site.URL, 0, len(typed))
	for i, address := range typed {
		results[i] = result{URL: address, Excluded: true}
		if u, err := site.ParseToJudge(address); err != nil {
			results[i].Error = string(site.ProblemOf(err))
		} else {
			urls = append(urls, u)
		}
	}
	verdicts, err := s.Store.Exclusions.Check(c.ctx, urls...)
	for i := 0; err == nil && i < len(results); i++ {
		if results[i].Error == "" {
			results[i].Excluded, verdicts = verdicts[0].For(reader).Excluded(), verdicts[1:]
		}
	}
	return results, err
}

func (s *server) checkOne(c call) error {
	results, err := s.check(c, []string{c.query.Get("url")})
	if err != nil {
		return err
	}
	if problem := site.Problem(results[0].Error); problem != "" {
		return refuse(http.StatusUnprocessableEntity, string(problem), "url: "+problem.Error())
	}
	return c.answer(results[0])
}

func (s *server) checkMany(c call) error {
	body, err := readBody[struct {
		URLs []string `json:"urls"`
	}](c)
	if err != nil {
		return err
	}
	if body.URLs == nil || len(body.URLs) > maxBatch {
		return notAList("urls", maxBatch)
	}
	results, err := s.check(c, body.URLs)
	if err != nil {
		return err
	}
	return c.answer(map[string][]result{"results": results})
}
