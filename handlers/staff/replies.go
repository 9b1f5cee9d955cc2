package staff

import (
	"errors"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/templates/console"
)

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
	if !x.form.OK() {
		return s.replies(x)
	}
	switch err := s.Store.Cases.SaveReply(x.ctx, title, body); {
	case errors.Is(err, casebook.ErrTitleTaken):
		x.form.Refuse("title", "problem_name_taken")
	case errors.Is(err, casebook.ErrTooManyReplies):
		x.form.Refuse("", "problem_many_replies", phrase.Number("Most", casebook.MaxSavedReplies))
	case err != nil:
		return err
	default:
		return x.done("/replies", "saved", 0)
	}
	return s.replies(x)
}

func (s *server) deleteReply(x *exchange) error {
	id, err := x.id()
	if err != nil {
		return err
	}
	return x.save(s.replies, "/replies", func() error { return s.Store.Cases.DeleteReply(x.ctx, id) })
}
