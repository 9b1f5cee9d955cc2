package owner

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/words"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/templates"
)

// The limits on one part of the list.
const (
	pagesPerPart = 50
	// With every address ticked, and each byte sent as three, the form still fits.
	addressBytesPerPart = web.MaxFormBytes / 4
	// A search that has taken this long offers to go on. The next in its lane waits a little longer.
	timePerPart = 8 * time.Second
)

const (
	downloadsAtOnce    = 8
	downloadsPerClient = 2
)

// withPages serves the stored pages of a site only to a valid proof that covers it.
func (s *server) withPages(serve func(*web.Exchange, *templates.Owner) error) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		owner, err := s.ownerOf(x.R)
		switch {
		case errors.Is(err, errNotCovered):
			refuseUncovered(x, owner)
		case err != nil:
			return err
		case !owner.Proved:
			x.Form.RefuseAs("owner_expired", "", phrase.New("owner_refused"))
			x.Status = http.StatusForbidden
		default:
			return serve(x, owner)
		}
		return x.Reject(templates.StoredPagesRefused(x.View(), x.Form, owner, ownersPath(x)))
	}
}

func (s *server) listPages(x *web.Exchange, owner *templates.Owner) error {
	stored, err := s.lookForPages(x, owner)
	if err != nil {
		return err
	}
	if err := s.reportDeletion(x, owner); err != nil {
		return err
	}
	if !stored.IsOffered(x.View()) {
		return store.ErrNotFound
	}
	query, isUnderstood := pagesAskedFor(&x.Form, owner.Subject)
	if isUnderstood && stored.HasAny {
		stored.OwnersList, err = s.findPages(x, query)
	}
	if errors.Is(err, pages.ErrNotListed) {
		stored = &templates.StoredPages{Owner: owner, Path: stored.Path} // the site has just been excluded
	} else if err != nil {
		return err
	}
	view := x.View()
	view.AfterForm = view.AfterForm || owner.Excluding != nil
	page := templates.StoredPagesList(view, x.Form, stored)
	if !x.Form.OK() {
		return x.Reject(page)
	}
	return x.Answer(pagesAnswerOf(stored, view, x.Form), page)
}

// lookForPages counts none, since a large site takes longer to count if some of it is confidential.
func (s *server) lookForPages(x *web.Exchange, owner *templates.Owner) (*templates.StoredPages, error) {
	stored := &templates.StoredPages{Owner: owner, Path: ownersPath(x)}
	hasAny, err := s.Store.Pages.AnyForOwner(x.Ctx, owner.Subject)
	if errors.Is(err, pages.ErrNotListed) {
		return stored, nil
	}
	stored.IsListed, stored.HasAny = true, hasAny
	return stored, err
}

func pagesAskedFor(form *templates.Form, name site.Site) (query pages.OwnersQuery, isUnderstood bool) {
	query = pages.OwnersQuery{
		Site: name, After: form.Values.Get(templates.AfterField),
		MostPages: pagesPerPart, MostAddressBytes: addressBytesPerPart, MostTime: timePerPart,
	}
	isNotInAddresses := func(r rune) bool { return r <= ' ' || r > '~' }
	if strings.ContainsFunc(query.After, isNotInAddresses) {
		web.RefuseField(form, templates.AfterField, "problem_bad_cursor")
		return query, false
	}
	typed := strings.TrimSpace(form.Values.Get(templates.SearchField))
	if typed == "" {
		return query, true
	}
	// A pasted address is searched for as the list spells it, without its scheme or www.
	u, err := site.ParseAny(typed)
	if err == nil && u.Site == name && !strings.Contains(typed, " ") {
		typed = u.Readable()
	}
	query.Words, err = words.ParseQuery(typed)
	if err != nil {
		form.Refuse(templates.SearchField, "problem_search_words")
	}
	return query, err == nil
}

func (s *server) findPages(x *web.Exchange, query pages.OwnersQuery) (list pages.OwnersList, err error) {
	find := func() { list, err = s.Store.Pages.ListForOwner(x.Ctx, query) }
	if query.Words == nil {
		find()
		return list, err
	}
	if busy := s.searches.Run(x.Ctx, s.Client(x.R), find); busy != nil {
		return list, busy
	}
	return list, err
}

func (s *server) downloadPages(x *web.Exchange, owner *templates.Owner) error {
	stored, err := s.lookForPages(x, owner)
	if err != nil {
		return err
	}
	if !stored.IsOffered(x.View()) {
		return store.ErrNotFound
	}
	// An empty file would say that nothing is stored.
	if !stored.IsListed {
		x.Form.RefuseAs("not_listed", "", phrase.New("stored_not_listed"))
		x.Status = http.StatusConflict
		return x.Reject(templates.StoredPagesRefused(x.View(), x.Form, owner, stored.Path))
	}
	isStillProved := func() error {
		claim, err := s.Store.Owners.ProofByID(x.Ctx, owner.Proof.ID)
		if err == nil && !claim.Covers(owner.Subject, s.Store.Now()) {
			return errNotCovered
		}
		return err
	}
	wanted := pages.Selection{Site: owner.Subject, AllVersions: true, ForOwner: true}
	x.W.Header().Set("X-Robots-Tag", "noindex")
	s.SendPages(web.Guarded(x.W, isStillProved), x.R, export.JSONLines, wanted)
	return nil
}

type pagesAnswer struct {
	Site     site.Site    `json:"site"`
	Listed   bool         `json:"listed"`
	Pages    []pageAnswer `json:"pages"`
	NextURL  string       `json:"next_url,omitempty"`
	Deleted  *int         `json:"pages_deleted,omitempty"`
	Deleting bool         `json:"deleting,omitempty"`
}

type pageAnswer struct {
	URL             string    `json:"url"`
	Title           string    `json:"title"`
	FetchedAt       time.Time `json:"fetched_at"`
	Hidden          bool      `json:"hidden"`
	EarlierVersions int       `json:"earlier_versions"`
	Snippet         string    `json:"snippet,omitempty"`
}

func pagesAnswerOf(stored *templates.StoredPages, view templates.View, form templates.Form) pagesAnswer {
	answer := pagesAnswer{Site: stored.Subject, Listed: stored.IsListed, Pages: []pageAnswer{}}
	for _, page := range stored.Pages {
		answer.Pages = append(answer.Pages, pageAnswer{
			URL: page.URL.String(), Title: page.Title, FetchedAt: page.FetchedAt,
			Hidden: page.Hidden, EarlierVersions: page.EarlierVersions, Snippet: page.Snippet,
		})
	}
	if stored.Next != "" {
		answer.NextURL = view.URL + view.Prefix + stored.NextPath(form)
	}
	if effect := stored.Excluding; effect != nil && effect.IsCounted {
		answer.Deleted, answer.Deleting = &effect.Deleted, effect.IsDeleting(view.Now)
	}
	return answer
}
