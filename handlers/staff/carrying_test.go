package staff

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

const pastTheSession = 13 * time.Hour

var carefulQuestion = url.Values{"message": {"A long & careful question"}}

// signInOn fills in a page's sign-in form, and keeps the session that comes of it.
func (r *rig) signInOn(page webtest.Reply, name string) webtest.Reply {
	r.Helper()
	answer := r.Press(page, "Sign in", url.Values{"name": {name}, "password": {password}})
	r.Headers = []string{cookieIn(answer)}
	return answer
}

func TestACarriedFormWaitsForItsAuthorToSendItAgain(t *testing.T) {
	r := newRig(t)
	r.Headers = []string{r.reviewer}
	link := r.request("legal", "a.test")
	page := r.casePage(1)
	r.Clock.Advance(pastTheSession)
	r.Headers = nil // the browser has dropped the cookie

	login := r.Press(page, "Ask", carefulQuestion)
	slip := r.Press(login, "Sign in", url.Values{"name": {"reviewer"}, "password": {"a slip"}})
	r.Want(slip, 403, "do not match", "not saved")
	asAnother := r.signInOn(slip, "admin")
	r.Want(asAnother, 200, "not saved", "Go on as admin")
	testbed.Lacks(t, login.Body+slip.Body+asAnother.Body+r.Get(link).Body, "careful")

	review := r.signInOn(asAnother, "reviewer")
	testbed.Contains(t, review.Text(), "A long & careful question", "/staff/cases/1")
	testbed.Lacks(t, r.Get(link).Body, "careful")
	r.Want(r.Press(review, "Send again", nil), 303)
	r.Want(r.Get(link), 200, "A long &amp; careful question")
	testbed.Equal(t, "messages", r.Count(`messages WHERE author = 'reviewer'`), 1)
}

func TestAFormIsNotCarriedOutInAnotherPersonsSession(t *testing.T) {
	r := newRig(t)
	r.Headers = []string{r.reviewer}
	link := r.request("legal", "a.test")
	page := r.casePage(1)
	r.Headers = []string{r.admin} // signed in on another tab
	login := r.Press(page, "Ask", carefulQuestion)
	r.Want(login, 403, "not saved")
	testbed.Lacks(t, login.Body+r.Get(link).Body, "careful")
	testbed.Contains(t, r.signInOn(login, "reviewer").Text(), "careful question")
}

func TestAnExpiredSessionSaysThatAPauseHasNotTakenEffect(t *testing.T) {
	r := newRig(t)
	r.Headers = []string{r.reviewer}
	overview := r.Get("/staff/")
	r.Clock.Advance(pastTheSession)
	login := r.Press(overview, "Pause all", nil)
	r.Want(login, 403, "Your pause has not taken effect yet")
	review := r.signInOn(login, "reviewer")
	r.Want(review, 200, "Your pause has not taken effect yet")
	r.Want(r.Press(review, "Send again", nil), 303)
	testbed.Equal(t, "paused", r.Count(`control WHERE paused`), 1)
}

func TestAFormOfNobodyIsNotCarried(t *testing.T) {
	r := newRig(t)
	login := r.Post("/staff/pause", url.Values{"why": {"a stranger's words"}})
	r.Want(login, 403, "not saved")
	r.Want(r.signInOn(login, "admin"), 303)
	forged := url.Values{"name": {"admin"}, "password": {password}, "carried": {"AAAA"}}
	r.Want(r.Post("/staff/login", forged), 303)
	testbed.Equal(t, "paused", r.Count(`control WHERE paused`), 0)
}

func TestACarriedFormWaitsForItsAuthorToSignOn(t *testing.T) {
	r := newSignOnRig(t)
	link := r.request("legal", "a.test")
	r.Headers = []string{cookieIn(r.signOn(someone("1", "ada", "desk")))}
	page := r.casePage(1)
	r.Headers = nil
	login := r.Press(page, "Ask", carefulQuestion)
	login = r.Press(login, "Continue", nil)
	r.Want(login, 403, "not saved")

	r.Headers = []string{cookieIn(r.signOn(someone("2", "bob", "desk")))}
	login = r.Press(login, "Continue", nil)
	testbed.Lacks(t, login.Body+r.Get(link).Body, "careful")
	r.Headers = []string{cookieIn(r.signOn(someone("1", "ada", "desk")))}
	r.Want(r.Press(r.Press(login, "Continue", nil), "Send again", nil), 303)
	r.Want(r.Get(link), 200, "careful question")
}

func TestEveryFormNamesItsAuthor(t *testing.T) {
	posting := regexp.MustCompile(`(<form .*method="post".*)\n\s*(.*)`)
	exempt := regexp.MustCompile(`"/login"|"/logout"|multipart|carried\.Path`)
	names, _ := filepath.Glob("../../templates/console/*.templ")
	for _, name := range names {
		source, err := os.ReadFile(name)
		testbed.Must(t, err)
		for _, form := range posting.FindAllStringSubmatch(string(source), -1) {
			if !exempt.MatchString(form[1]) && !strings.HasPrefix(form[2], "@author(v)") {
				t.Errorf("%s: %s", name, form[1])
			}
		}
	}
}
