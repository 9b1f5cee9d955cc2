package store_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/policies"
)

var writeFixture = flag.String("write-fixture", "", "write a sample store of today's format to this new file")

const fixturePassword = "correct horse battery"

func fixtureTime() time.Time { return time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC) }

func fillFixture(t *testing.T, path string) {
	st, ctx := testbed.OpenStore(t, filepath.Join(t.TempDir(), "new.db"), fixtureTime), t.Context()
	published := policy.Default()
	published.Bot.Name = "FixtureBot"
	testbed.Must(t, st.Publish(ctx, published, policies.ByServe))
	testbed.StorePages(t, st, "User-agent: *\nDisallow: /x", map[string]string{"a.test/": "a walrus", "a.test/held": "evidence", "b.test/": "hidden"})
	testbed.Must(t, st.Pages.IndexTexts(ctx))
	_, err := st.OptOut(ctx, exclusion.OptOuts{Rules: []site.Rule{site.Site("b.test").Rule(), {Scope: site.ScopePrefix, Site: "a.test", Path: "/~anna"}}, Undo: secret.New()})
	testbed.Must(t, err)
	_, err = st.Exclusions.Exclude(ctx, []site.Rule{{Scope: site.ScopeDomain, Site: "c.test"}, {Scope: site.ScopePrefix, Site: "d.test", Path: "/blog"}}, usage.Everything, exclusion.FromStaff, staff)
	testbed.Must(t, err)
	id, _, err := testbed.OpenCase(ctx, st, cases.Request{Kind: cases.Takedown, Reason: "legal", Details: "Señal", Targets: []site.Rule{{Scope: site.ScopeURL, Site: "a.test", Path: "/held"}}}, policy.Day)
	testbed.Must(t, err)
	testbed.Must(t, st.Cases.Decide(ctx, id, cases.Decision{Approve: true, Hold: true}, staff))
	link, err := st.Accounts.Invite(ctx, "admin", accounts.Admin, staff)
	testbed.Must(t, err)
	_, err = st.Accounts.AcceptInvitation(ctx, link, "", secret.HashPassword(fixturePassword))
	testbed.Must(t, err)
	_, err = st.Accounts.CreateToken(ctx, "search", "", accounts.Grants, staff)
	testbed.Must(t, err)
	link, err = testbed.StartProof(ctx, st, "a.test")
	testbed.Must(t, err)
	claim, err := st.Owners.ProofByLink(ctx, link)
	testbed.Must(t, err)
	testbed.Must(t, st.Owners.RecordCheck(ctx, claim, proof.DNS, proof.Found, proof.Reply{}, staff))
	testbed.Must(t, testbed.SetOwnerSettings(ctx, st, "a.test", policy.OwnerSettings{Limits: policy.Limits{Delay: time.Minute}}))
	testbed.Must(t, st.Keys.CreateKey(ctx, staff))
	testbed.Must(t, st.Backup(ctx, path))
}

// Each file in testdata was written by the release of its format and is never rewritten.
func TestStoresOfEveryFormatOpenWhole(t *testing.T) {
	if *writeFixture != "" {
		fillFixture(t, *writeFixture)
	}
	names, _ := filepath.Glob("testdata/format-*.db")
	if len(names) == 0 {
		t.Fatal("no fixtures")
	}
	for _, name := range names {
		content, err := os.ReadFile(name)
		testbed.Must(t, err)
		path := filepath.Join(t.TempDir(), "copy.db")
		testbed.Must(t, os.WriteFile(path, content, 0o600))
		r := &rig{T: t, Store: testbed.OpenStore(t, path, fixtureTime)}
		testbed.Equal(t, name, r.describeFixture(), "FixtureBot [true true true true false] hits 1 0; Señal true; true; tokens 1, keys 1; 1m0s 5 2; User-agent: *\nDisallow: /x")
		claim, err := r.Owners.ProofByID(t.Context(), 1)
		testbed.Must(t, err)
		testbed.Equal(t, "the proof's sighting, next check and end", []time.Time{claim.SeenAt, claim.RecheckAt, claim.ExpiresAt},
			[]time.Time{fixtureTime(), fixtureTime().Add(policy.Day), fixtureTime().Add(proof.Life)})
		if owed := testbed.Count(t, path, `SELECT value FROM counters WHERE name = 'erasure_owed'`); owed == 0 && (name == "testdata/format-5.db" || name == "testdata/format-6.db") {
			t.Errorf("%s owes no erasure of what its format left behind", name)
		}
		r.exclude(exclusion.FromForm, site.Site("new.test").Rule())
		testbed.Must(t, r.Examine(t.Context()))
	}
}

func (r *rig) describeFixture() string {
	ctx := r.Context()
	published, _ := r.Policies.Published(ctx)
	k, err := r.Cases.ByID(ctx, 1)
	testbed.Must(r, err)
	admin, _ := r.Accounts.Member(ctx, "admin")
	tokens, _ := r.Accounts.Tokens(ctx)
	keys, _ := r.Keys.SigningKeys(ctx)
	report, err := r.Reports.Site(ctx, "a.test")
	testbed.Must(r, err)
	origin, _ := r.Frontier.Origin(ctx, parseURL(r, "a.test"))
	excluded := []bool{r.excluded("www.b.test"), r.excluded("x.c.test"), r.excluded("d.test/blog/1"), r.excluded("a.test/held"), r.excluded("a.test")}
	return fmt.Sprintf("%s %v hits %d %d; %s %v; %v; tokens %d, keys %d; %s %d %d; %s", published.Bot.Name, excluded, r.hits("walrus"), r.hits("hidden"),
		k.Messages[0].Body, k.Hold, admin.Password.Matches(fixturePassword), len(tokens), len(keys), report.Owner.Delay, report.Priority, report.Pages, origin.Robots)
}
