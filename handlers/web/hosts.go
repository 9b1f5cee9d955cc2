package web

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// ExistingHost returns the URL's host, or the name with or without www if DNS
// knows only that. exists is false only if DNS is sure that there is neither.
func (f *Front) ExistingHost(ctx context.Context, u site.URL) (host string, exists bool) {
	if u.Site.IsAddress() {
		return u.Host, true
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	others := slices.DeleteFunc(u.Site.Hosts(), func(other string) bool { return other == u.Host })
	for _, host := range append([]string{u.Host}, others...) {
		if _, err := f.Resolver.LookupNetIP(ctx, "ip", host+"."); err == nil || proof.CauseOf(err) != proof.NoSuchName {
			return host, true
		}
	}
	return u.Host, false
}
