package crawl

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// claim starts a proof and returns a way to read its latest state.
func (r *rig) claim(name site.Site) func() *store.Proof {
	link, err := r.store.StartProof(r.Context(), name)
	testbed.Must(r, err)
	return func() *store.Proof {
		p, err := r.store.ProofByLink(r.Context(), link)
		testbed.Must(r, err)
		return p
	}
}

func TestPromiseProofChecks(t *testing.T) {
	r := newRig(t)
	r.crawl.MinDelay = policy.Duration(5 * time.Second)
	// New links keep asking, for two days.
	for range 16 {
		for range 2 {
			err := r.store.RequestCheck(t.Context(), r.claim("a.test")(), r.url("a.test"+proof.FilePath))
			if !errors.Is(err, store.ErrDailyLimit) {
				testbed.Must(t, err)
			}
			r.run()
		}
		r.clock.Advance(3 * time.Hour)
		testbed.Must(t, chores.OfProofs(r.store, fetch.NewResolver(r.DNS.Addr())).Do(t.Context()))
	}
	checks := slices.DeleteFunc(r.Requests("a.test"), func(request testbed.Request) bool { return request.Target != proof.FilePath })
	if len(checks) <= policy.ErrandsPerDay {
		t.Fatalf("only %d checks were made", len(checks))
	}
	for i, check := range checks[policy.ErrandsPerDay:] {
		if apart := check.Start.Sub(checks[i].Start); apart < day {
			t.Errorf("%d checks within %s", policy.ErrandsPerDay+1, apart)
		}
	}
	r.wantGap(5*time.Second, len(r.Requests("a.test")), "a.test")
}

func TestProofsByFileAndTag(t *testing.T) {
	r := newRig(t)
	tag := func(token string) string { return meta(proof.MetaName, token) }
	cases := map[string]struct {
		path    string
		publish func(route, token string)
		want    proof.Result
	}{
		"file.test":   {proof.FilePath, func(route, token string) { r.Reply(route, 200, "other\r\n"+token+"\r\n") }, proof.Found},
		"echo.test":   {proof.FilePath, func(route, token string) { r.Reply(route, 200, "no such page: "+token) }, proof.Missing},
		"tag.test":    {"/", func(route, token string) { r.Page(route, tag(token)) }, proof.Found},
		"body.test":   {"/", func(route, token string) { r.Page(route, "<p>A visitor's comment"+tag(token)) }, proof.Missing},
		"closed.test": {"/", func(string, string) { r.Robots("closed.test", "User-agent: *\nDisallow: /") }, proof.Disallowed},
		"down.test":   {"/", func(string, string) { r.Reply("down.test/*", 503, "") }, proof.Unreachable},
		"away.test":   {"/", func(route, _ string) { r.Redirect(route, r.URL("elsewhere.test/")) }, proof.Redirected},
		"path.test":   {"/", func(route, _ string) { r.Redirect(route, "/uploads/mine") }, proof.Redirected},
		"twin.test": {"/", func(route, token string) {
			r.Redirect(route, r.URL("www."+route))
			r.Page("www."+route, tag(token))
		}, proof.Found},
		"out.test": {"/", func(string, string) { r.optOut("out.test") }, proof.Excluded},
	}
	proofs := map[string]func() *store.Proof{}
	for host, c := range cases {
		proofs[host] = r.claim(site.Site(host))
		testbed.Must(t, r.store.RequestCheck(t.Context(), proofs[host](), r.url(host+c.path)))
		c.publish(host+c.path, string(proofs[host]().Token))
	}
	r.run()
	for host, c := range cases {
		testbed.Equal(t, host, proofs[host]().Result, c.want)
		testbed.Equal(t, host+" is proved", proofs[host]().Valid(r.clock.Now()), c.want == proof.Found)
	}
	testbed.Equal(t, "requests that must not be made", r.Paths("elsewhere.test", "out.test")+r.Paths("closed.test"), "/robots.txt")
	r.wantKept()
}

func TestProofsAreCheckedAgainAndRunOut(t *testing.T) {
	r := newRig(t)
	inDNS, inFile := r.claim("a.test"), r.claim("b.test")
	r.DNS.SetTexts("a.test", inDNS().Token.Record())
	r.Reply("b.test"+proof.FilePath, 200, inFile().Token.Record())
	testbed.Must(t, r.store.RecordCheck(t.Context(), inDNS(), proof.DNS, proof.Found, staff))
	testbed.Must(t, r.store.RequestCheck(t.Context(), inFile(), r.url("b.test"+proof.FilePath)))
	wantAfter := func(valid bool, priority int) {
		for range 16 {
			r.run()
			r.clock.Advance(day)
			testbed.Must(t, chores.OfProofs(r.store, fetch.NewResolver(r.DNS.Addr())).Do(t.Context()))
		}
		testbed.Equal(t, "valid", []bool{inDNS().Valid(r.clock.Now()), inFile().Valid(r.clock.Now())}, []bool{valid, valid})
		testbed.Equal(t, "priority", testbed.Count(t, r.storeURL, `SELECT sum(priority) FROM sites`), 2*priority)
	}
	wantAfter(true, store.VerifiedPriority)
	r.DNS.SetTexts("a.test")
	r.Reply("b.test"+proof.FilePath, 404, "")
	wantAfter(false, 0)
}

func TestOwnersAndStaffCanOnlySlowTheCrawler(t *testing.T) {
	r := newRig(t)
	r.crawl.MinDelay = policy.Duration(5 * time.Second)
	hour := r.clock.Now().UTC().Hour()
	for name, wishes := range map[site.Site]policy.Wishes{
		"eager.test":  {Limits: policy.Limits{Delay: time.Second}},
		"capped.test": {Limits: policy.Limits{DailyCap: 2}},
		"quiet.test":  {QuietFrom: hour, QuietTo: (hour + 3) % 24},
		"paused.test": {PausedUntil: r.clock.Now().Add(5 * time.Hour)},
		"staff.test":  {},
	} {
		testbed.Must(t, r.store.SetWishes(t.Context(), name, wishes))
		r.seed(string(name)+"/1", string(name)+"/2")
	}
	testbed.Must(t, r.store.Throttle(t.Context(), "staff.test", policy.Limits{Delay: time.Minute}, staff))
	r.run()
	r.wantGap(5*time.Second, 3, "eager.test")
	r.wantGap(time.Minute, 3, "staff.test")
	testbed.Equal(t, "requests", r.Paths("capped.test", "quiet.test", "paused.test"), "/robots.txt /1")
	r.runAfter(3 * time.Hour)
	testbed.Equal(t, "after the quiet hours", r.Paths("quiet.test", "paused.test"), "/robots.txt /1 /2")
	testbed.Must(t, r.store.SetWishes(t.Context(), "paused.test", policy.Wishes{}))
	r.run()
	r.wantAsked("paused.test", "/robots.txt /1 /2")
}

func TestPromiseSigned(t *testing.T) {
	r := newRig(t)
	r.policy.Bot.Signature = policy.SignIETF
	testbed.Must(t, r.store.CreateKey(t.Context(), staff))
	testbed.Must(t, r.store.RotateKey(t.Context(), time.Hour, staff))
	keys, err := r.store.SigningKeys(t.Context())
	testbed.Must(t, err)
	r.sign, err = botauth.RequestSigner(t.Context(), policy.SignIETF, "https://bot.example", r.store)
	testbed.Must(t, err)
	for i, host := range []string{"old.test", "new.test"} {
		r.Redirect(host+"/", "/hop")
		r.seed(host + "/")
		r.run()
		r.wantAsked(host, "/robots.txt / /hop")
		for _, request := range r.Requests(host) {
			testbed.Contains(t, request.Header.Get("Signature-Input"), `keyid="`+keys[i].ID(), `tag="web-bot-auth"`)
		}
		r.clock.Advance(time.Hour)
		published, err := r.store.SigningKeys(t.Context())
		testbed.Must(t, err)
		testbed.Equal(t, "keys published", len(published), 2-i)
	}
}
