package doctor

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/desk/sso"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

func (e *examination) checkSignIn(members []accounts.Member) {
	if e.config.SignIn.Issuer != "" && e.checkProvider() {
		return
	}
	hasPassword := func(m accounts.Member) bool { return m.Password != "" && !m.Disabled }
	e.warnIf(!slices.ContainsFunc(members, hasPassword),
		"nobody can sign in to review takedowns", `run "doorstep staff add NAME --role admin"`)
}

func (e *examination) checkProvider() (works bool) {
	err := sso.New(e.config.SignIn, "", fetch.NewResolver(e.config.Network.DNSServer), time.Now).Check(e.ctx)
	if err != nil {
		e.problem(err.Error(), "set signin.oidc_issuer to exactly the issuer that the provider names, and check that it runs")
		return false
	}
	e.pass("the single sign-on provider answers")
	return true
}
