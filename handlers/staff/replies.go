package staff

import (
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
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
	return x.save(s.replies, "/replies", func() error { return s.Store.Cases.SaveReply(x.ctx, title, body) })
}

func (s *server) deleteReply(x *exchange) error {
	return x.save(s.replies, "/replies", func() error { return s.Store.Cases.DeleteReply(x.ctx, x.id) })
}
