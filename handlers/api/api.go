// Package api serves /api/v1, as described by openapi.json.
package api

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/handlers/web/crowd"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

// Prefix is where the API is mounted.
const Prefix = "/api/v1"

const (
	maxRows      = 1000
	maxOffset    = 1_000_000
	maxBatch     = 10_000
	maxBodyBytes = 16 << 20
)

//go:embed openapi.json
var description []byte

type server struct {
	*web.Front
	// stopping ends long polls when the process does.
	stopping <-chan struct{}
	lookout  *lookout.Lookout
	warnings *process.Warnings
}

// New returns the API's routes, to be served with Prefix stripped.
func New(ctx context.Context, front *web.Front) chi.Router {
	s := &server{Front: front, stopping: ctx.Done(), warnings: process.NewWarnings(front.Log)}
	s.lookout = lookout.New(front.Store, front.Resolver, front.Config.Crawl.RobotsTTL.Std())
	r := chi.NewRouter()
	r.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		refuse(http.StatusNotFound, "not_found", "see "+Prefix+"/openapi.json").send(w)
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		refuse(http.StatusMethodNotAllowed, "method", "see "+Prefix+"/openapi.json").send(w)
	})
	r.Get("/openapi.json", func(w http.ResponseWriter, _ *http.Request) { web.JSON(w, http.StatusOK, json.RawMessage(description)) })
	r.Get("/check", s.handle(accounts.GrantCheck, s.checkOne))
	r.Post("/check", s.handle(accounts.GrantCheck, s.checkMany))
	r.Get("/exclusions", s.handle(accounts.GrantFeed, s.changes))
	r.Post("/exclusions", s.handle(accounts.GrantExclude, s.exclude))
	r.Post("/exclusions/ack", s.handle(accounts.GrantFeed, s.acknowledge))
	r.Get("/exclusions/export", s.handle(accounts.GrantFeed, s.export))
	r.Post("/seeds", s.handle(accounts.GrantSeeds, s.addSeeds))
	r.Get("/seeds", s.handle(accounts.GrantSeeds, s.listSeeds))
	r.Post("/seeds/remove", s.handle(accounts.GrantSeeds, s.removeSeeds))
	r.Post("/recrawl", s.handle(accounts.GrantSeeds, s.recrawl))
	r.Get("/why", s.handle(accounts.GrantSeeds, s.why))
	r.Get("/status", s.handle(accounts.GrantSeeds, s.status))
	r.Get("/sites", s.handle(accounts.GrantSeeds, s.listSites))
	r.Put("/sites/{site}/score", s.handle(accounts.GrantSeeds, s.setScore))
	r.Get("/search", s.handle(accounts.GrantPages, s.search))
	r.Get("/pages", s.handle(accounts.GrantPages, s.pages))
	r.Get("/pages/export", s.handle(accounts.GrantPages, s.exportPages))
	r.Get("/cases", s.handle(accounts.GrantCases, s.listCases))
	r.Get("/cases/{id}", s.handle(accounts.GrantCases, s.showCase))
	r.Post("/cases/{id}/decision", s.handle(accounts.GrantCases, s.decide))
	return r
}

// refusal is an error that is the client's to know.
type refusal struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func refuse(status int, code, message string) *refusal {
	return &refusal{status: status, Code: code, Message: message}
}

func invalid(format string, args ...any) *refusal {
	return refuse(http.StatusUnprocessableEntity, "invalid", fmt.Sprintf(format, args...))
}

func (r *refusal) Error() string { return r.Message }

func (r *refusal) send(w http.ResponseWriter) {
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	web.JSON(w, r.status, map[string][]*refusal{"errors": {r}})
}

// call is one authorised request.
type call struct {
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	query *query
	token accounts.Token
	// recheck fails once the token is revoked, by any process. It follows each wait, for the client or for news.
	recheck func() error
}

func (c call) by() audit.By { return audit.By{Actor: "token:" + c.token.Name} }

// answer returns nil, so that a handler can end with it.
func (c call) answer(body any) error {
	web.JSON(c.w, http.StatusOK, body)
	return nil
}

// authorise returns the request's token if that may do what needs a grant.
func (s *server) authorise(r *http.Request, grant accounts.Grant) (accounts.Token, error) {
	scheme, presented, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, err := s.Store.Accounts.Token(r.Context(), secret.Token(strings.TrimSpace(presented)))
	switch {
	case errors.Is(err, store.ErrNotFound), !strings.EqualFold(scheme, "Bearer"):
		return token, refuse(http.StatusUnauthorized, "token", "send a valid token as Authorization: Bearer TOKEN")
	case err == nil && !token.Allows(grant):
		return token, refuse(http.StatusForbidden, "scope", "this needs a token with the scope "+string(grant))
	}
	return token, err
}

func (s *server) handle(grant accounts.Grant, serve func(call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		recheck := func() error {
			_, err := s.authorise(r, grant)
			return err
		}
		token, err := s.authorise(r, grant)
		if err == nil {
			crowd.Vouch(r)
			err = serve(call{w: w, r: r, ctx: r.Context(), query: &query{Values: r.URL.Query()}, token: token, recheck: recheck})
		}
		if refused, ok := errors.AsType[*refusal](err); ok {
			refused.send(w)
		} else if err != nil {
			s.LogFailure(r, err)
			unavailable(err).send(w)
		}
	}
}

func unavailable(cause error) *refusal {
	message := "the store does not answer or cannot take an opt-out; treat every URL as excluded"
	if errors.Is(cause, store.ErrNoRoom) {
		message = "the store's disk is nearly full, and what is left is kept for opt-outs"
	}
	return refuse(http.StatusServiceUnavailable, "unavailable", message)
}

func readBody[Body any](c call) (body Body, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	if c.r.ContentLength <= maxBodyBytes {
		err = decoder.Decode(&body)
	}
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return body, refuse(http.StatusBadRequest, "bad_json", fmt.Sprintf("%s cannot be this JSON %s", mistyped.Field, mistyped.Value))
	case c.r.ContentLength > maxBodyBytes, errors.As(err, new(*http.MaxBytesError)):
		return body, refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is larger than %d bytes", maxBodyBytes))
	case err != nil:
		return body, refuse(http.StatusBadRequest, "bad_json", err.Error())
	}
	return body, c.recheck()
}

// query reads a call's optional parameters, and keeps the first mistake in them.
type query struct {
	url.Values
	mistake error
}

func (q *query) refuse(format string, args ...any) {
	if q.mistake == nil {
		q.mistake = invalid(format, args...)
	}
}

func (q *query) only(known ...string) {
	for name := range q.Values {
		if !slices.Contains(known, name) {
			q.refuse("%q is not a parameter here; there are %v", name, known)
		}
	}
}

func (q *query) number(name string, unset, least, most int) int {
	number, err := strconv.Atoi(cmp.Or(q.Get(name), strconv.Itoa(unset)))
	if err != nil || number < least || number > most {
		q.refuse("%s must be a whole number from %d to %d", name, least, most)
	}
	return number
}

// site is empty for every site.
func (q *query) site() site.Site {
	if q.Get("site") == "" {
		return ""
	}
	name, err := steering.ParseSite(q.Get("site"))
	if err != nil {
		q.refuse("site: %v", err)
	}
	return name
}

func oneOf[Value ~string](q *query, name string, unset Value, allowed []Value) Value {
	chosen := Value(q.Get(name))
	if chosen != "" && !slices.Contains(allowed, chosen) {
		q.refuse("%s must be one of %v", name, allowed)
	}
	return cmp.Or(chosen, unset)
}

// readerOf returns the uses that a call asks about: those that it names, or else those of its token's bot.
func (s *server) readerOf(c call) (usage.Set, error) {
	if !c.namesUse() {
		return s.Store.Accounts.UsesOf(c.ctx, c.token)
	}
	uses, err := usage.ParseSet(c.query.Values["use"]...)
	if err != nil {
		return uses, invalid("use: %v", err)
	}
	return uses, nil
}

func (c call) namesUse() bool { return strings.Join(c.query.Values["use"], "") != "" }

func notAList(name string, most int) error {
	return invalid("%s must be a list of up to %d", name, most)
}
