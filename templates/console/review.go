package console

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/reports"
	"github.com/doorstep-bot/doorstep/templates"
)

// Review is a case with what deciding it would do.
type Review struct {
	*cases.Case
	Touched      int
	FirstTouched []corpus.Page
	Copies       pages.Copies
	Traffic      []Traffic
	// ProvedInDNS is true if every site of a request to lift has its TXT record.
	ProvedInDNS bool
	Undo        time.Duration
	Reviewers   []string
	Replies     []casebook.SavedReply
	// Next is the case to go on to, or 0.
	Next int64
}

// Traffic is what the crawler has been doing at a site that is complained about.
type Traffic struct {
	*reports.SiteReport
	ByDay   []logbook.Tally
	Fetches []frontier.Fetch
}

// OfferedField lists the copies that a page showed, since a browser sends nothing for an unticked box.
const OfferedField = "offered"

// KeyOf names a rule in a form, briefly.
func KeyOf(rule site.Rule) string {
	sum := sha256.Sum256([]byte(rule.String()))
	return hex.EncodeToString(sum[:8])
}

// AddressOf is a target as a reviewer edits it.
func AddressOf(target cases.Target) string {
	return site.Rule{Site: target.Site, Path: target.Asked}.Readable()
}

func (v View) mayEdit(r *Review) bool { return v.mayAct() && r.Kind == cases.Takedown && !r.Closed() }

// row returns a target's address and scope, as they were typed if the form came back.
func row(f form, target cases.Target) (address, scope string) {
	at := slices.Index(f.Values["row"], KeyOf(target.Rule))
	if at < 0 || at >= len(f.Values["address"]) || at >= len(f.Values["scope"]) {
		return AddressOf(target), string(target.Scope)
	}
	return f.Values["address"][at], f.Values["scope"][at]
}

func isTicked(f form, found pages.Copy) bool {
	key := KeyOf(found.Rule)
	if found.Certain && found.Ticked || !strings.Contains(f.Values.Get(OfferedField), key) {
		return found.Ticked
	}
	return slices.Contains(f.Values["copy"], key)
}

func (r *Review) coversWholeSite() bool {
	return slices.ContainsFunc(r.Targets, func(rule site.Rule) bool { return rule.Path == "" })
}

func (r *Review) offered() string {
	return strings.Join(templates.Spell(r.Copies.Found, func(found pages.Copy) string { return KeyOf(found.Rule) }), " ")
}

// orStored is the form, with a field's stored value unless the reviewer has changed it.
func orStored(f form, name, stored string) form {
	if f.Values.Has(name) {
		return f
	}
	return form{Values: url.Values{name: {stored}}}
}

// assignment shows the reviewer's own choice only if they made one, so that sending the form again undoes nobody's.
func assignment(f form, r *Review) form {
	if f.Values.Get("assignee") != f.Values.Get("assigned") {
		return f
	}
	return form{Values: url.Values{"assignee": {r.Assignee}}}
}

func (v View) assignees(r *Review) []templates.Option {
	names := r.Reviewers
	if r.Assignee != "" && !slices.Contains(names, r.Assignee) {
		names = append(slices.Clone(names), r.Assignee)
	}
	return v.orAny("staff_nobody", templates.PlainOptions(names))
}

func (v View) replyOptions(r *Review) []templates.Option {
	titles := templates.Spell(r.Replies, func(reply casebook.SavedReply) string { return reply.Title })
	return v.orAny("staff_no_reply", templates.PlainOptions(titles))
}

func (v View) writer(message cases.Message) string {
	if message.Author == "" {
		return v.T("staff_requester")
	}
	return message.Author
}

// isSettled is true on the page that follows a decision or a question, where Enter goes on to the next case.
func (v View) isSettled(r *Review) bool {
	return v.Done.ID != "" && v.Query.Has("done") && r.State != cases.Open
}

// setsPace is false where no crawler at a complaint's sites would obey a pace.
func (v View) setsPace(r *Review) bool {
	return v.Policy.HasPaced() || slices.ContainsFunc(r.Traffic, func(t Traffic) bool {
		return templates.IsPaced(v.View, t.SiteReport)
	})
}
