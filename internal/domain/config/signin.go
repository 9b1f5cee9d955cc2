package config

import (
	"net/netip"
	"net/url"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
)

// SignIn configures how staff prove who they are.
type SignIn struct {
	RequireTOTP bool `toml:"require_totp"`

	// Issuer turns single sign-on with OpenID Connect on.
	Issuer         string   `toml:"oidc_issuer"`
	ClientID       string   `toml:"oidc_client_id"`
	ClientSecret   string   `toml:"oidc_client_secret"`
	Scopes         []string `toml:"oidc_scopes"`
	GroupsClaim    string   `toml:"oidc_groups_claim"`
	AdminGroups    []string `toml:"admin_groups"`
	ReviewerGroups []string `toml:"reviewer_groups"`
	AuditorGroups  []string `toml:"auditor_groups"`
}

func (s SignIn) check(faults *policy.Faults) {
	groups := len(s.AdminGroups) + len(s.ReviewerGroups) + len(s.AuditorGroups)
	if s.Issuer == "" {
		faults.Require(s.ClientID == "" && groups == 0, "signin.oidc_issuer", "must be set for the other single sign-on keys to count")
		return
	}
	faults.Require(isSecureURL(s.Issuer), "signin.oidc_issuer", `must be an https address, such as "https://login.example.org"`)
	faults.Require(s.ClientID != "", "signin.oidc_client_id", "must be set with signin.oidc_issuer")
	faults.Require(s.GroupsClaim != "", "signin.oidc_groups_claim", "must be set with signin.oidc_issuer")
	faults.Require(groups > 0, "signin.admin_groups", "or reviewer_groups or auditor_groups must name a group, or nobody could sign on")
}

// isSecureURL allows plain HTTP only on this machine.
func isSecureURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || !policy.IsBaseURL(address) {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name is no loopback address
	return parsed.Scheme == "https" || ip.IsLoopback() || parsed.Hostname() == "localhost"
}
