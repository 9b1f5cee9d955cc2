package handlers

import (
	"bytes"
	"context"
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/identity"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

type homeKey struct {
	tag, prefix string
	version     int64
}

// home renders the bot page once for each language and version of the policy.
func (p *public) home(w http.ResponseWriter, r *http.Request) {
	view := p.View(r)
	key := homeKey{tag: view.Tag, prefix: view.Prefix, version: view.Policy.Version}
	cached, _ := p.homePages.Load(key)
	page, found := cached.(*web.Document)
	if !found {
		var body bytes.Buffer
		if err := templates.Home(view).Render(context.WithoutCancel(r.Context()), &body); err != nil {
			p.Fail(w, r, err)
			return
		}
		page = web.NewDocument(body.Bytes(), http.Header{
			"Content-Type": {web.HTML}, "Content-Language": {view.Tag}, "Cache-Control": {"no-cache"}, "Vary": {"Accept-Language"},
			"Link": {"<" + view.URL + identity.RangesPath + `>; rel="client-ranges"`},
		})
		p.homePages.Store(key, page)
	}
	page.ServeHTTP(w, r)
}
