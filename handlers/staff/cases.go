package staff

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// How long a reviewer waits. The chores finish a longer deletion.
const (
	dnsPatience      = 4 * time.Second
	deletionPatience = 2 * time.Second
)

const maxRevision = 1 << 30

func (s *server) queue(x *exchange) error {
	query := x.form.Values
	filter := store.CaseFilter{AnyState: query.Get("state") == "all", Overdue: query.Get("state") == "overdue"}
	if state := store.CaseState(query.Get("state")); slices.Contains(store.CaseStates, state) {
		filter.State = state
	}
	if kind := store.CaseKind(query.Get("kind")); slices.Contains(store.CaseKinds, kind) {
		filter.Kind = kind
	}
	if typed := query.Get("site"); typed != "" {
		var err error
		if filter.Site, err = site.ParseAnyPage(typed); err != nil {
			x.form.RefuseAddress("site", typed, err)
		}
	}
	cases, err := s.Store.Queue(x.ctx, filter, int(x.after()), rowsPerPage+1)
	if err != nil {
		return err
	}
	cases, cursor := onePage(cases, func(store.Case) string { return strconv.FormatInt(x.after()+rowsPerPage, 10) })
	return x.render(console.Queue(x.view, x.form, cases, cursor))
}

func (s *server) newCaseForm(x *exchange) error { return x.render(console.NewCase(x.view, x.form)) }

func (s *server) newCase(x *exchange) error {
	request := web.CaseRequest(&x.form, console.EnterableKinds)
	if request.EnteredBy = x.view.Member.Name; !x.form.OK() {
		return s.newCaseForm(x)
	}
	id, link, err := s.Store.OpenCase(x.ctx, request, s.Config.Cases.Due.Std())
	if err != nil {
		return err
	}
	return x.render(console.Secret(x.view, phrase.New("staff_secret_case"), s.Frame.URL+"/case/"+string(link), console.CasePath(id)))
}

func (s *server) loadCase(x *exchange) (*store.Case, error) {
	id, err := x.id()
	if err != nil {
		return nil, err
	}
	return s.Store.Case(x.ctx, id)
}

func (s *server) showCase(x *exchange) error {
	k, err := s.loadCase(x)
	if err != nil {
		return err
	}
	x.view.Path = console.CasePath(k.ID)
	review := &console.Review{Case: k, ProvedInDNS: s.provedInDNS(x.ctx, k)}
	if k.Kind != store.Takedown {
		return x.render(console.Case(x.view, x.form, review))
	}
	if review.Touched, review.FirstTouched, err = s.Store.Touched(x.ctx, k.Targets, rowsPerPage); err != nil {
		return err
	}
	consumers, err := s.consumers(x)
	if err != nil {
		return err
	}
	for _, consumer := range consumers {
		if k.State == store.CaseApproved && consumer.Acked < k.LastChange {
			review.Unconfirmed = append(review.Unconfirmed, consumer.Name)
		}
	}
	return x.render(console.Case(x.view, x.form, review))
}

func (s *server) provedInDNS(ctx context.Context, k *store.Case) bool {
	if k.Kind != store.LiftOptOut || k.Closed() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dnsPatience)
	defer cancel()
	return !slices.ContainsFunc(k.Targets, func(rule site.Rule) bool {
		result, _ := k.Proof.InDNS(ctx, s.Resolver, rule.Site)
		return result != proof.Found
	})
}
