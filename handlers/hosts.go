package handlers

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// oneSite reads a field that names a single site, by any address on it.
func oneSite(form *templates.Form) site.URL {
	typed := form.Values.Get("site")
	if _, err := site.ParseAnyPage(typed); err != nil {
		form.RefuseAddress("site", typed, err)
	}
	u, _ := site.ParseTyped(typed)
	return u.At("/")
}

// prefilledSite is the form of a link that may name a site, with any mistake in it.
func prefilledSite(r *http.Request) templates.Form {
	form := templates.Form{Values: r.URL.Query()}
	if form.Values.Has("site") {
		oneSite(&form)
	}
	return form
}

// existingHost returns the URL's host, or its twin with or without www if DNS
// knows only that. exists is false only if DNS is sure that there is neither.
func (p *public) existingHost(ctx context.Context, u site.URL) (host string, exists bool) {
	if u.Site.IsAddress() {
		return u.Host, true
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	twins := slices.DeleteFunc(u.Site.Hosts(), func(twin string) bool { return twin == u.Host })
	for _, host := range append([]string{u.Host}, twins...) {
		if _, err := p.Resolver.LookupNetIP(ctx, "ip", host+"."); err == nil || proof.CauseOf(err) != proof.NoSuchName {
			return host, true
		}
	}
	return u.Host, false
}
