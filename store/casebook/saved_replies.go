package casebook

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxSavedReplies keeps the list short enough to choose from.
const MaxSavedReplies = 50

// ErrTooManyReplies means that there are MaxSavedReplies already.
var ErrTooManyReplies = errors.New("there are too many saved replies")

// SavedReply is a message that staff send often.
type SavedReply struct {
	ID          int64
	Title, Body string
}

// SavedReplies lists them by title.
func (s *Store) SavedReplies(ctx context.Context) ([]SavedReply, error) {
	c := s.db.Read(ctx, "listing saved replies")
	replies := db.List(c, func(r *SavedReply) db.Fields { return db.Fields{&r.ID, &r.Title, &r.Body} },
		`SELECT id, title, body FROM saved_replies ORDER BY title`)
	return replies, c.Err
}

// DeleteReply does nothing if it has gone already.
func (s *Store) DeleteReply(ctx context.Context, id int64) error {
	return s.db.Exec(ctx, "deleting a saved reply", db.Urgent, `DELETE FROM saved_replies WHERE id = $1`, id)
}

// ErrTitleTaken means that another saved reply has that title.
var ErrTitleTaken = errors.New("that title is taken")

// SaveReply does nothing if the same reply has been saved before.
func (s *Store) SaveReply(ctx context.Context, title, body string) error {
	title, body = db.Storable(title), db.Storable(body)
	return s.db.Write(ctx, "saving a reply", db.Urgent, func(c *db.Conn) error {
		c.Exec(`INSERT INTO saved_replies (title, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, title, body)
		if db.Value[string](c, `SELECT body FROM saved_replies WHERE title = $1`, title) != body {
			return ErrTitleTaken
		}
		if db.Value[int](c, `SELECT count(*) FROM saved_replies`) > MaxSavedReplies {
			return ErrTooManyReplies
		}
		return nil
	})
}
