package staff

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const maxSearchLength = 200

func (x *exchange) caseFilter() casebook.Filter {
	query := x.form.Values
	filter := casebook.Filter{
		AnyState: query.Get("state") == "all",
		Overdue:  query.Get("state") == "overdue",
		State:    ifListed(query.Get("state"), cases.States),
		Kind:     ifListed(query.Get("kind"), cases.Kinds),
		Site:     x.optionalSite(),
		Assignee: query.Get("assignee"),
	}
	if filter.Assignee == console.Nobody {
		filter.Assignee, filter.Unassigned = "", true
	}
	return filter
}

func (s *server) queue(x *exchange) (err error) {
	x.view.Path = "/cases"
	list, filter := console.CaseList{}, x.caseFilter()
	list.Reviewers, err = s.reviewers(x)
	if err != nil {
		return err
	}
	if text := web.Text(&x.form, "q", false, maxSearchLength); text != "" {
		before := web.Whole(&x.form, "before", math.MaxInt32)
		filter.Among, err = s.Store.Cases.Find(x.ctx, text, int64(before))
		if err != nil {
			return err
		}
		list.OldestSearched = filter.Among.Oldest
		// Someone who searches wants the case wherever it is.
		filter.AnyState = filter.AnyState || x.form.Values.Get("state") == ""
	}
	list.Cases, err = s.Store.Cases.Queue(x.ctx, filter, x.offset(), rowsPerPage+1)
	if err != nil {
		return err
	}
	list.Cases, list.Cursor = onePage(list.Cases, func(cases.Case) string { return strconv.FormatInt(x.after()+rowsPerPage, 10) })
	return x.render(console.CaseQueue(x.view, x.form, list))
}

// reviewers names those who can be given a case.
func (s *server) reviewers(x *exchange) (names []string, err error) {
	members, err := s.Store.Accounts.Members(x.ctx)
	for _, member := range members {
		if member.May(accounts.Reviewer) && !member.Disabled {
			names = append(names, member.Name)
		}
	}
	return names, err
}

// rejectSpam leaves alone any ticked case that has changed since the queue was shown.
func (s *server) rejectSpam(x *exchange) error {
	ticked := x.form.Values["case"]
	if len(ticked) == 0 || len(ticked) > rowsPerPage {
		x.form.Refuse("", "problem_tick_cases")
		return s.queue(x)
	}
	rejected := 0
	for _, seen := range ticked {
		id, revision := console.ParseSeenCase(seen)
		err := s.Desk.RejectAsSpam(x.ctx, id, revision, x.actor())
		switch {
		case err == nil:
			rejected++
		case !errors.Is(err, store.ErrNotFound) && caseConflict(err) == "":
			return err
		}
	}
	return x.partlyDone("/cases", "spam", rejected, len(ticked)-rejected)
}

func (s *server) newCaseForm(x *exchange) error {
	return x.render(console.CaseEntry(x.view, x.form, s.Config.Cases))
}

func (s *server) newCase(x *exchange) error {
	request := web.CaseRequest(&x.form, console.EnterableKinds, s.Config.Cases)
	request.EnteredBy = x.view.Member.Name
	arrival := cases.Arrival{At: x.arrivalDay(), Due: s.Config.Cases.Due.Std(), Link: web.LinkFor(x.form)}
	if !x.form.OK() {
		return s.newCaseForm(x)
	}
	id, err := s.Store.Cases.Open(x.ctx, request, arrival)
	if err != nil {
		return err
	}
	link := s.Frame.URL + "/case/" + string(arrival.Link)
	return x.render(console.Secret(x.view, phrase.New("staff_secret_case"), link, console.CasePath(id)))
}

// arrivalDay is zero for today. An earlier day counts from its start, so that no deadline is put off.
func (x *exchange) arrivalDay() time.Time {
	const (
		longestAgo = 5 * 365 * policy.Day
		// It is already tomorrow in the furthest time zone.
		furthestAhead = 14 * time.Hour
	)
	day, now := x.day("received"), x.view.Now
	if !day.IsZero() && (day.After(now.Add(furthestAhead)) || day.Before(now.Add(-longestAgo))) {
		x.form.Refuse("received", "problem_received")
	}
	if !day.Before(now.Truncate(policy.Day)) {
		return time.Time{}
	}
	return day
}

const maxTitleLength = 80

func (s *server) replies(x *exchange) error {
	replies, err := s.Store.Cases.SavedReplies(x.ctx)
	if err != nil {
		return err
	}
	return x.render(console.Replies(x.view, x.form, replies))
}

func (s *server) saveReply(x *exchange) error {
	title := strings.Join(strings.Fields(web.Text(&x.form, "title", true, maxTitleLength)), " ")
	body := web.Text(&x.form, "body", true, cases.MaxMessageLength)
	return x.save(s.replies, "/replies", func() error { return s.Store.Cases.SaveReply(x.ctx, title, body) })
}

func (s *server) deleteReply(x *exchange) error {
	return x.save(s.replies, "/replies", func() error { return s.Store.Cases.DeleteReply(x.ctx, x.id) })
}
