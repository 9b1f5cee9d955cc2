package staff

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

// visitor is someone at the provider, whose ID token may be spoilt.
type visitor struct {
	*mockoidc.MockUser
	spoil func(*mockoidc.IDTokenClaims)
}

func (v visitor) Claims(scopes []string, claims *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	if v.spoil != nil {
		v.spoil(claims)
	}
	return v.MockUser.Claims(scopes, claims)
}

func someone(subject, name string, groups ...string) visitor {
	return visitor{MockUser: &mockoidc.MockUser{Subject: subject, PreferredUsername: name, Groups: groups}}
}

type signOnRig struct {
	*rig
	provider *mockoidc.MockOIDC
}

func newSignOnRig(t *testing.T) signOnRig {
	t.Helper()
	provider, err := mockoidc.Run()
	testbed.Must(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	return signOnRig{provider: provider, rig: newRig(t, func(c *config.Config) {
		c.SignIn.Issuer, c.SignIn.ClientID, c.SignIn.ClientSecret = provider.Issuer(), provider.ClientID, provider.ClientSecret
		c.SignIn.AdminGroups, c.SignIn.ReviewerGroups, c.SignIn.AuditorGroups = []string{"ops"}, []string{"desk"}, []string{"legal"}
		c.SignIn.RequireTOTP = true
	})}
}

// leave goes to the provider, and returns the path that it sends the browser back to, with that browser's cookie.
func (r signOnRig) leave(who visitor) (back, cookie string) {
	r.Helper()
	r.provider.QueueUser(who)
	begun := r.Press(r.Get("/staff/login?next=/cases"), "single sign-on", nil)
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, begun.Header.Get("Location"), nil)
	testbed.Must(r, err)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	testbed.Must(r, err)
	defer response.Body.Close()
	return strings.TrimPrefix(response.Header.Get("Location"), "https://bot.example"), cookieIn(begun)
}

func (r signOnRig) signOn(who visitor) webtest.Reply {
	r.Helper()
	back, cookie := r.leave(who)
	return r.Get(back, cookie)
}

func TestSingleSignOnGivesRolesByGroup(t *testing.T) {
	r := newSignOnRig(t)
	answer := r.signOn(someone("1", "Ada", "legal", "ops"))
	testbed.Equal(t, "next page", answer.Header.Get("Location"), "/staff/cases")
	session := cookieIn(answer)
	r.Want(r.Get("/staff/people", session), 200, "Sign out ada")
	r.Want(r.Post("/staff/people", url.Values{"name": {"ada"}}, session), 422, "signs in through single sign-on")
	r.Want(r.Post("/staff/login", url.Values{"name": {"ada"}, "password": {""}}), 403)

	r.signOn(someone("1", "Renamed", "legal"))
	r.Want(r.Get("/staff/account", session), 200, "ada", "Auditor")
	r.Want(r.signOn(someone("1", "Ada", "sales")), 403, "in no group that has a role")
	r.Want(r.Get("/staff/", session), 303)

	// Choosing a name at the provider takes nobody's account.
	namesake := cookieIn(r.signOn(someone("2", "admin", "desk")))
	r.Want(r.Get("/staff/account", namesake), 200, "admin-", "Reviewer")
	testbed.Must(t, r.Store.Accounts.DisableMember(t.Context(), "ada", audit.By{}))
	r.Want(r.signOn(someone("1", "Ada", "ops")), 403)
}

func TestSingleSignOnRefusesWhatIsNotForIt(t *testing.T) {
	r := newSignOnRig(t)
	for name, spoil := range map[string]func(*mockoidc.IDTokenClaims){
		"audience": func(c *mockoidc.IDTokenClaims) { c.Audience = jwt.ClaimStrings{"another client"} },
		"party":    func(c *mockoidc.IDTokenClaims) { c.Audience = append(c.Audience, "another client") },
		"expiry":   func(c *mockoidc.IDTokenClaims) { c.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Minute)) },
		"issuer":   func(c *mockoidc.IDTokenClaims) { c.Issuer = "https://other.example" },
		"nonce":    func(c *mockoidc.IDTokenClaims) { c.Nonce = "another sign-on's" },
	} {
		who := someone("1", "ada", "ops")
		who.spoil = spoil
		testbed.Equal(t, "a wrong "+name, r.signOn(who).Status, 403)
	}
	back, cookie := r.leave(someone("1", "ada", "ops"))
	_, otherBrowser := r.leave(someone("1", "ada", "ops"))
	r.Want(r.Get(strings.Replace(back, "state=", "state=0", 1), cookie), 403, "sign-on failed")
	r.Want(r.Get(back, otherBrowser), 403)
	r.Want(r.Get(back), 403)
	testbed.Equal(t, "accounts", r.Count(`staff WHERE identity IS NOT NULL`), 0)
	r.Want(r.Get(back, cookie), 303)
	r.Want(r.Get(back, cookie), 403)
}

func TestPasswordsWorkWhileTheProviderIsAway(t *testing.T) {
	r := newSignOnRig(t)
	testbed.Must(t, r.provider.Shutdown())
	r.Want(r.Get("/staff/sso"), 502, "does not answer")
	r.Want(r.Post("/staff/login", url.Values{"name": {"admin"}, "password": {password}}), 303)
}

func TestAMistypedIssuerIsNotCalledAnOutage(t *testing.T) {
	provider := newSignOnRig(t).provider
	t.Run("final slash", func(t *testing.T) {
		r := newRig(t, func(c *config.Config) { c.SignIn.Issuer, c.SignIn.ClientID = provider.Issuer()+"/", provider.ClientID })
		r.Want(r.Get("/staff/sso"), 403, "log says why")
	})
}
