package staff

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func (r *rig) signInFrom(client int, password string, headers ...string) webtest.Reply {
	r.Helper()
	peer := fmt.Sprintf("Peer: 203.0.113.%d:1", client)
	return r.Post("/staff/login", url.Values{"name": {"admin"}, "password": {password}}, append(headers, peer)...)
}

func TestStrangersGuessesDoNotLockOutTheAdministrator(t *testing.T) {
	r := newRig(t)
	cookies := (&http.Response{Header: r.signInFrom(1, password).Header}).Cookies()
	known := "Cookie: " + markCookie + "=" + cookies[len(cookies)-1].Value
	for client := 1; client <= guessesPerName/guessesPerClient; client++ {
		for range guessesPerClient {
			r.Want(r.signInFrom(client, "wrong"), 403)
		}
	}
	for range guessesUnderAttack {
		r.Want(r.signInFrom(50, "wrong"), 403)
	}
	r.Want(r.signInFrom(50, "wrong"), 429)
	r.Want(r.signInFrom(51, password), 303)

	// The strangers may even share the administrator's address.
	r.Want(r.signInFrom(1, password), 429)
	r.Want(r.signInFrom(1, password, "Cookie: "+markCookie+"=forged"), 429)
	r.Want(r.signInFrom(1, password, known), 303)
	r.Want(r.signInFrom(1, "wrong", known), 403)
}
