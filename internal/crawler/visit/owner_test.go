package visit_test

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
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store/owners"
)

// claim starts a proof and returns a way to read its latest state.
func (r *rig) claim(name site.Site) func() *proof.Proof {
	link, err := testbed.StartProof(r.Context(), r.Store, name)
	testbed.Must(r, err)
	return func() *proof.Proof {
		p, err := r.Store.Owners.ProofByLink(r.Context(), link)
		testbed.Must(r, err)
		return p
	}
}

func TestPromiseProofChecks(t *testing.T) {
	r := newRig(t)
	r.Crawl.MinDelay = policy.Duration(5 * time.Second)
	// New links keep asking, for two days.
	for range 16 {
		for range 2 {
			err := r.Store.Owners.RequestCheck(t.Context(), r.claim("a.test")(), r.Address("a.test"+proof.FilePath), false)
			if !errors.Is(err, owners.ErrDailyLimit) {
				testbed.Must(t, err)
			}
			r.RunOnce()
		}
		r.Clock.Advance(3 * time.Hour)
		testbed.Must(t, chores.OfProofs(r.Store, fetch.NewResolver(r.DNS.Addr())).Do(t.Context()))
	}
	checks := slices.DeleteFunc(r.Requests("a.test"), func(request testbed.Request) bool { return request.Target != proof.FilePath })
	if len(checks) <= policy.JobsPerDay {
		t.Fatalf("only %d checks were made", len(checks))
	}
	for i, check := range checks[policy.JobsPerDay:] {
		if apart := check.Start.Sub(checks[i].Start); apart < day {
			t.Errorf("%d checks within %s", policy.JobsPerDay+1, apart)
		}
	}
	r.WantGap(5*time.Second, len(r.Requests("a.test")), "a.test")
}

func TestProofsByFileAndTag(t *testing.T) {
	r := newRig(t)
	tag := func(token string) string { return crawltest.Meta(proof.MetaName, token) }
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
		"out.test": {"/", func(string, string) { r.OptOut("out.test") }, proof.Excluded},
	}
	proofs := map[string]func() *proof.Proof{}
	for host, c := range cases {
		proofs[host] = r.claim(site.Site(host))
		testbed.Must(t, r.Store.Owners.RequestCheck(t.Context(), proofs[host](), r.Address(host+c.path), false))
		c.publish(host+c.path, string(proofs[host]().Token))
	}
	r.RunOnce()
	for host, c := range cases {
		testbed.Equal(t, host, proofs[host]().Result, c.want)
		testbed.Equal(t, host+" is proved", proofs[host]().Valid(r.Clock.Now()), c.want == proof.Found)
	}
	testbed.Equal(t, "requests that must not be made", r.Paths("elsewhere.test", "out.test")+r.Paths("closed.test"), "/robots.txt")
	r.WantKept()
}

func TestProofsAreCheckedAgainAndRunOut(t *testing.T) {
	r := newRig(t)
	inDNS, inFile := r.claim("a.test"), r.claim("b.test")
	r.DNS.SetTexts("a.test", inDNS().Token.Record())
	r.Reply("b.test"+proof.FilePath, 200, inFile().Token.Record())
	testbed.Must(t, r.Store.Owners.RecordCheck(t.Context(), inDNS(), proof.DNS, proof.Found, proof.Reply{}, staff))
	testbed.Must(t, r.Store.Owners.RequestCheck(t.Context(), inFile(), r.Address("b.test"+proof.FilePath), false))
	wantAfter := func(valid bool, priority int) {
		for range 16 {
			r.RunOnce()
			r.Clock.Advance(day)
			testbed.Must(t, chores.OfProofs(r.Store, fetch.NewResolver(r.DNS.Addr())).Do(t.Context()))
		}
		testbed.Equal(t, "valid", []bool{inDNS().Valid(r.Clock.Now()), inFile().Valid(r.Clock.Now())}, []bool{valid, valid})
		testbed.Equal(t, "priority", testbed.Count(t, r.StoreURL, `SELECT sum(priority) FROM sites`), 2*priority)
	}
	wantAfter(true, owners.VerifiedPriority)
	r.DNS.SetTexts("a.test")
	r.Reply("b.test"+proof.FilePath, 404, "")
	wantAfter(false, 0)
}

func TestOwnersAndStaffCanOnlySlowTheCrawler(t *testing.T) {
	r := newRig(t)
	r.Crawl.MinDelay = policy.Duration(5 * time.Second)
	hour := r.Clock.Now().UTC().Hour()
	for name, wishes := range map[site.Site]policy.OwnerSettings{
		"eager.test":  {Limits: policy.Limits{Delay: time.Second}},
		"capped.test": {Limits: policy.Limits{DailyCap: 2}},
		"quiet.test":  {QuietFrom: hour, QuietTo: (hour + 3) % 24},
		"paused.test": {PausedUntil: r.Clock.Now().Add(5 * time.Hour)},
		"staff.test":  {},
	} {
		testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, name, wishes))
		r.Seed(string(name)+"/1", string(name)+"/2")
	}
	testbed.Must(t, r.Store.Frontier.Throttle(t.Context(), "staff.test", nil, policy.Limits{Delay: time.Minute}, staff))
	r.RunOnce()
	r.WantGap(5*time.Second, 3, "eager.test")
	r.WantGap(time.Minute, 3, "staff.test")
	testbed.Equal(t, "requests", r.Paths("capped.test", "quiet.test", "paused.test"), "/robots.txt /1")
	r.RunAfter(3 * time.Hour)
	testbed.Equal(t, "after the quiet hours", r.Paths("quiet.test", "paused.test"), "/robots.txt /1 /2")
	testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "paused.test", policy.OwnerSettings{}))
	r.RunOnce()
	r.WantAsked("paused.test", "/robots.txt /1 /2")
}

func TestPromiseSigned(t *testing.T) {
	r := newRig(t)
	r.Policy.Bot.Signature = policy.SignIETF
	testbed.Must(t, r.Store.Keys.CreateKey(t.Context(), staff))
	testbed.Must(t, r.Store.Keys.RotateKey(t.Context(), time.Hour, staff))
	keys, err := r.Store.Keys.SigningKeys(t.Context())
	testbed.Must(t, err)
	r.Sign, err = botauth.RequestSigner(t.Context(), policy.SignIETF, "https://bot.example", r.Store.Keys, r.Store.Now)
	testbed.Must(t, err)
	for i, host := range []string{"old.test", "new.test"} {
		r.Redirect(host+"/", "/hop")
		r.Seed(host + "/")
		r.RunOnce()
		r.WantAsked(host, "/robots.txt / /hop")
		for _, request := range r.Requests(host) {
			testbed.Contains(t, request.Header.Get("Signature-Input"), `keyid="`+keys[i].ID(), `tag="web-bot-auth"`)
		}
		r.Clock.Advance(time.Hour)
		published, err := r.Store.Keys.SigningKeys(t.Context())
		testbed.Must(t, err)
		testbed.Equal(t, "keys published", len(published), 2-i)
	}
}
