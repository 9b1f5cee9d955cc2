package api

import (
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
)

type result struct {
	URL      string             `json:"url"`
	Excluded bool               `json:"excluded"`
	Fetch    bool               `json:"fetch"`
	Reason   policy.Obstacle    `json:"reason,omitempty"`
	Signal   reservation.Signal `json:"signal,omitempty"`
	Pending  bool               `json:"pending,omitempty"`
	Unread   bool               `json:"unread,omitempty"`
	Until    time.Time          `json:"until,omitzero"`
	Delay    float64            `json:"delay"`
	Site     site.Site          `json:"site,omitempty"`
	// Error is set for a URL that cannot be judged, which counts as excluded.
	Error site.Problem `json:"error,omitempty"`
	cause error
}

func (r *result) show(clearance policy.Clearance) {
	r.Excluded = clearance.Obstacle == policy.Excluded
	r.Fetch = clearance.Obstacle == policy.NoObstacle
	r.Reason = clearance.Obstacle
	r.Signal = clearance.Signal
	r.Pending, r.Unread = clearance.IsPending, clearance.IsUnread
	r.Until = clearance.Until.UTC()
	r.Delay = clearance.Delay.Seconds()
}

func (s *server) check(c call, addresses []string, patience lookout.Patience) ([]result, error) {
	uses, err := s.readerOf(c)
	if err != nil {
		return nil, err
	}
	s.NoteAsking()
	results := make([]result, len(addresses))
	urls := make([]site.URL, 0, len(addresses))
	judged := make([]*result, 0, len(addresses))
	for i, address := range addresses {
		u, err := site.ParseAsked(address)
		if err != nil {
			results[i] = result{URL: address, Error: site.ProblemOf(err), cause: err}
			results[i].show(policy.Clearance{Obstacle: policy.Excluded})
			continue
		}
		results[i] = result{URL: address, Site: u.Site}
		urls = append(urls, u)
		judged = append(judged, &results[i])
	}
	question := sitefile.Question{Bot: c.token.Bot, Uses: uses, NamesUses: c.namesUse()}
	clearances, err := s.lookout.Clear(c.ctx, question, urls, patience)
	if err != nil {
		return nil, err
	}
	for i, clearance := range clearances {
		judged[i].show(clearance)
		if clearance.Obstacle == policy.Paused && clearance.IsUnread {
			s.warnings.Warn(c.ctx, "a crawler that asks is kept from a site", proof.ErrRecordUnknown)
		}
	}
	return results, nil
}

func (s *server) checkOne(c call) error {
	results, err := s.check(c, []string{c.query.Get("url")}, lookout.ForOne)
	if err != nil {
		return err
	}
	only := results[0]
	if only.cause != nil {
		return refuse(http.StatusUnprocessableEntity, string(only.Error), "url: "+only.cause.Error())
	}
	return c.answer(only)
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
	results, err := s.check(c, body.URLs, lookout.ForBatch)
	if err != nil {
		return err
	}
	return c.answer(map[string][]result{"results": results})
}
