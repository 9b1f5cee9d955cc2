// Package sso signs staff on with OpenID Connect: the code flow, with PKCE.
package sso

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
)

const (
	timeout     = 15 * time.Second
	groupsScope = "groups"
)

// The reasons for which a sign-on fails.
var (
	ErrUnreachable = errors.New("the single sign-on provider does not answer")
	ErrRefused     = errors.New("the single sign-on was refused")
)

// Provider is the operator's own. It is first called when someone signs on, so an outage cannot stop a start.
type Provider struct {
	settings config.SignIn
	returnTo string
	client   *http.Client
	now      func() time.Time
	found    atomic.Pointer[oidc.Provider]
}

// New makes a provider that sends browsers back to returnTo.
func New(settings config.SignIn, returnTo string, resolver *net.Resolver, now func() time.Time) *Provider {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Resolver: resolver}).DialContext, DisableKeepAlives: true}
	return &Provider{settings: settings, returnTo: returnTo, now: now, client: &http.Client{Timeout: timeout, Transport: transport}}
}

// Attempt is the secret of one sign-on, which only the browser that began it holds.
type Attempt secret.Token

// NewAttempt begins one.
func NewAttempt() Attempt { return Attempt(secret.New()) }

func (a Attempt) state() string    { return secret.Token(a + " state").Hash() }
func (a Attempt) nonce() string    { return secret.Token(a + " nonce").Hash() }
func (a Attempt) verifier() string { return secret.Token(a + " verifier").Hash() }

// Person is who the provider says has signed on.
type Person struct {
	// Identity never changes and is never reused, unlike Name.
	Identity, Name string
	Groups         []string
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	found := p.found.Load()
	if found == nil {
		var err error
		found, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.settings.Issuer)
		if err != nil {
			return nil, nil, discoveryError(err)
		}
		p.found.Store(found)
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	_ = found.Claims(&offered) // the list is optional
	scopes := append([]string{oidc.ScopeOpenID}, p.settings.Scopes...)
	// Some providers name groups only with this scope, and others refuse it.
	if slices.Contains(offered.Scopes, groupsScope) && !slices.Contains(scopes, groupsScope) {
		scopes = append(scopes, groupsScope)
	}
	return found, &oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: p.settings.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: p.returnTo, Scopes: scopes,
	}, nil
}

// discoveryError tells a provider that is away from one that answers, but not as the settings expect.
func discoveryError(err error) error {
	if errors.As(err, new(*url.Error)) {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return fmt.Errorf("%w: check signin.oidc_issuer: %.200q", ErrRefused, err.Error())
}

// Check reports whether the provider can be found.
func (p *Provider) Check(ctx context.Context) error {
	_, _, err := p.discover(ctx)
	return err
}

// Address returns where the browser signs on.
func (p *Provider) Address(ctx context.Context, attempt Attempt) (string, error) {
	_, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(attempt.state(), oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(attempt.verifier())), nil
}

// Finish checks the query that the browser came back with, and the token that it leads to.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (Person, error) {
	if !secret.Token(attempt).IsWellFormed() || answer.Get("state") != attempt.state() {
		return Person{}, fmt.Errorf("%w: this browser did not begin it", ErrRefused)
	}
	if answer.Has("error") {
		return Person{}, fmt.Errorf("%w: the provider said %.100q", ErrRefused, answer.Get("error"))
	}
	ctx = oidc.ClientContext(ctx, p.client)
	found, client, err := p.discover(ctx)
	if err != nil {
		return Person{}, err
	}
	tokens, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.verifier()))
	if err != nil {
		return Person{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	raw, _ := tokens.Extra("id_token").(string) // a missing one fails the check
	token, err := found.Verifier(&oidc.Config{ClientID: p.settings.ClientID, Now: p.now}).Verify(ctx, raw)
	if err != nil {
		return Person{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if token.Nonce != attempt.nonce() || token.Subject == "" {
		return Person{}, fmt.Errorf("%w: the token is not for this sign-on", ErrRefused)
	}
	return p.personIn(ctx, found, token, tokens)
}

func (p *Provider) personIn(ctx context.Context, found *oidc.Provider, token *oidc.IDToken, tokens *oauth2.Token) (Person, error) {
	var said claims
	if err := token.Claims(&said); err != nil {
		return Person{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if len(token.Audience) > 1 && !slices.Contains(said.texts("azp"), p.settings.ClientID) {
		return Person{}, fmt.Errorf("%w: the token has several audiences, and was not issued to this one", ErrRefused)
	}
	groupsClaim := p.settings.GroupsClaim
	var more claims
	groups := said.vouched(groupsClaim)
	// Some providers keep the token small, and say the rest only when asked.
	if said.find(groupsClaim) == nil || said.lacksTwin(groupsClaim) {
		var err error
		more, err = userInfo(ctx, found, token.Subject, tokens)
		if err != nil {
			return Person{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		groups = more.vouched(groupsClaim)
	}
	names := slices.Concat(said.vouched("preferred_username"), more.vouched("preferred_username"),
		said.vouched("email"), more.vouched("email"), []string{token.Subject})
	return Person{Identity: token.Issuer + " " + token.Subject, Name: names[0], Groups: groups}, nil
}

// userInfo is empty if the provider has none, or speaks of someone else.
func userInfo(ctx context.Context, found *oidc.Provider, subject string, tokens *oauth2.Token) (said claims, err error) {
	if found.UserInfoEndpoint() == "" {
		return claims{}, nil
	}
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil || info.Subject != subject {
		return claims{}, err
	}
	err = info.Claims(&said)
	return said, err
}
