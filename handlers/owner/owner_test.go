package owner

import (
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

var (
	checkDNS    = url.Values{"action": {"check"}, "method": {"dns"}}
	liftSite    = url.Values{"action": {"lift"}, "scope": {"site"}}
	everyAction = []url.Values{liftSite, {"action": {"pace"}, "delay": {"99"}}, {"action": {"exclude"}, "path": {"/x"}, "delete": {"1"}}}
)

func TestOneOwnersLinkGivesNothingOnAnotherSite(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"b.test/history": "text"})
	r.OptOut("b.test nota.test bucket.s3.amazonaws.com")
	for own, others := range map[string][]string{"a.test": {"b.test", "nota.test", "test"}, "shop.b.test": {"b.test"}, "amazonaws.com": {"bucket.s3.amazonaws.com"}} {
		link := r.ProveInDNS(own)
		for _, other := range others {
			r.Want(r.Get(link+"?site="+other), 404)
			for _, action := range everyAction {
				r.Want(r.Post(link+"?site="+other, action), 404)
			}
			r.Want(r.Post(link, url.Values{"action": {"lift"}, "scope": {"site"}, "site": {other}, "rule_path": {"//" + other}}), 422)
			r.Want(r.Post(link, url.Values{"action": {"exclude"}, "path": {"https://" + other + "/x"}}), 422)
		}
	}
	// Someone else's published token, and an unproved link, are worth nothing.
	_, record := r.Claim("b.test")
	r.DNS.SetTexts("_doorstep.b.test", record)
	link, _ := r.Claim("b.test")
	r.Post(link, checkDNS)
	testbed.Lacks(t, r.Get(link).Body, "/history", ".well-known")
	for _, action := range everyAction {
		r.Want(r.Post(link, action), 403)
	}
	testbed.Equal(t, "changes, and sites slowed", []int{r.Count("changes"), r.Count("sites WHERE owner_delay > 0")}, []int{3, 0})
}

func TestOnlyDNSProofCoversSubdomains(t *testing.T) {
	r := newRig(t, nil)
	r.OptOut("shop.a.test")
	subdomains := url.Values{"action": {"exclude"}, "subdomains": {"1"}}
	link, record := r.Claim("a.test")
	r.Want(r.Post(link, url.Values{"action": {"check"}, "method": {"file"}}), 303)
	errand, err := r.Store.Frontier.NextJob(t.Context(), "a.test")
	testbed.Must(t, err)
	testbed.Equal(t, "what is fetched", errand.URL.String(), "https://a.test/.well-known/doorstep-verification.txt")
	claim, _ := r.Store.Owners.ProofByLink(t.Context(), secret.Token(link[len("/owner/"):]))
	testbed.Must(t, r.Store.Owners.RecordCheck(t.Context(), claim, proof.File, proof.Found, proof.Reply{}, audit.ByOwner))
	r.Want(r.Post(link+"?site=shop.a.test", liftSite), 404)
	r.Want(r.Post(link, subdomains), 422)

	r.DNS.SetTexts("a.test", record)
	r.Post(link, checkDNS)
	r.Want(r.Post(link+"?site=shop.a.test", liftSite), 303)
	r.WantExcluded("shop.a.test", false)
	r.Want(r.Post(link, subdomains), 303)
	r.WantExcluded("any.a.test", true)
}

func TestOwnerLiftsOptOutsButNeverTakedowns(t *testing.T) {
	r := newRig(t, nil)
	r.OptOut("a.test")
	_, err := r.Store.Exclusions.Exclude(t.Context(), []site.Rule{site.Site("a.test").Rule(), {Scope: site.ScopeURL, Site: "a.test", Path: "/complained-of"}}, usage.Everything, exclusion.FromCase, audit.By{})
	testbed.Must(t, err)
	link := r.ProveInDNS("a.test")
	r.Want(r.Post(link, url.Values{"action": {"check"}, "method": {"meta"}}), 422, "is excluded")
	r.Want(r.Post(link, liftSite), 303)
	answer := r.Post(link, liftSite)
	r.Want(answer, 422, "Only staff can lift this")
	testbed.Lacks(t, answer.Body, "complained-of")
	r.WantExcluded("a.test", true)
}

func TestOwnerSeesStandingDeletesCopiesAndMustRenew(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.ScoreName, c.Crawl.OnOptOut = "Trust rank", policy.KeepOnOptOut })
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/old/1": "one", "a.test/older": "two"})
	testbed.Must(t, r.Store.Frontier.SetScore(t.Context(), "a.test", new(0.75), audit.By{}))
	link := r.ProveInDNS("a.test")
	r.Want(r.Get(link), 200, "Trust rank", "0.75", "5, on a scale", "https://a.test/old/1", "<svg", "<td>200</td><td>2</td>")
	r.Want(r.Post(link, url.Values{"action": {"pace"}, "delay": {"-1"}, "quiet_from": {"9"}, "pause": {"2999-01-01"}}), 422, "whole number", "Fill this in", "no later than")
	for i, path := range []string{"/old", "/"} {
		r.Want(r.Post(link, url.Values{"action": {"exclude"}, "path": {path}, "delete": {"1"}, "confirm": {"1"}}), 303)
		testbed.Must(t, testbed.Purge(t.Context(), r.Store))
		testbed.Equal(t, "pages left", r.Count("pages"), 1-i)
	}
	r.Clock.Advance(proof.Life)
	r.Want(r.Post(link, everyAction[1]), 403, "has expired")
	r.Post(link, checkDNS)
	r.Want(r.Post(link, everyAction[1]), 303)
}

func TestAnOwnerAsksWhyOnlyOfTheirOwnSite(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"http://www.a.test/page": "text", "b.test/page": "text"})
	link := r.ProveInDNS("a.test")
	r.Want(r.Get(link+"?why=/page"), 200, "http://www.a.test/page", "A copy is stored")
	r.Want(r.Get(link+"?why=a.test/page", wantJSON), 200, `"state":"kept"`)
	r.Want(r.Get(link+"?why=b.test/page"), 422, "Enter an address on a.test")
	unproved, _ := r.Claim("b.test")
	testbed.Lacks(t, r.Get(unproved+"?why=/page", wantJSON).Body, "kept")
}
