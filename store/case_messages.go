package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The limits on a case's conversation.
const (
	MaxMessageLength = 5000 // characters
	MaxMessages      = 100  // from the requester
)

// Message is one turn of a case's conversation. Author is empty for the requester.
type Message struct {
	At           time.Time
	Author, Body string
	Kind         MessageKind
}

// MessageKind is empty for an ordinary message.
type MessageKind string

// The kinds of message.
const (
	AppealMessage    MessageKind = "appeal"
	NoteMessage      MessageKind = "note"
	ObjectionMessage MessageKind = "objection"
	// These have no text. They mark where something happened that changes what was said before.
	UndoneMark      MessageKind = "undone"
	ReopenedMark    MessageKind = "reopened"
	ErasedMark      MessageKind = "erased"
	HoldDeletedMark MessageKind = "hold_deleted"
	// A formal notice is kept as messages, so that it is erased with them.
	noticeName      MessageKind = "name"
	noticeContact   MessageKind = "contact"
	noticeGoodFaith MessageKind = "good_faith"
)

// IsMark is true of a message that has no text and no writer to show.
func (m Message) IsMark() bool {
	return slices.Contains([]MessageKind{UndoneMark, ReopenedMark, ErasedMark, HoldDeletedMark}, m.Kind)
}

// FormalNotice says who asks, where the operator must accept that.
type FormalNotice struct {
	Name, Contact string
	GoodFaith     bool
}

func (c *conn) addMessage(id int64, m Message) {
	if m.Body == "" && !m.IsMark() {
		return
	}
	c.Exec(`INSERT INTO messages (case_id, at, author, body, kind) VALUES ($1, $2, $3, $4, $5)`,
		id, cmp.Or(m.At, c.Now), m.Author, db.Storable(m.Body), m.Kind)
}

func (c *conn) saveNotice(id int64, notice FormalNotice) {
	c.addMessage(id, Message{Kind: noticeName, Body: notice.Name})
	c.addMessage(id, Message{Kind: noticeContact, Body: notice.Contact})
	if notice.GoodFaith {
		c.addMessage(id, Message{Kind: noticeGoodFaith, Body: "✓"})
	}
}

func (c *conn) loadMessages(k *Case) {
	var m Message
	c.Each(db.Fields{&m.At, &m.Author, &m.Body, &m.Kind}, func() {
		switch m.Kind {
		case noticeName:
			k.Notice.Name = m.Body
		case noticeContact:
			k.Notice.Contact = m.Body
		case noticeGoodFaith:
			k.Notice.GoodFaith = true
		case NoteMessage, ObjectionMessage:
			k.Internal = append(k.Internal, m)
		default:
			k.Messages = append(k.Messages, m)
		}
	}, `SELECT at, author, body, kind FROM messages WHERE case_id = $1 ORDER BY id`, k.ID)
}

// endsWith is true when a message is sent a second time.
func endsWith(messages []Message, m Message) bool {
	if len(messages) == 0 {
		return false
	}
	last := messages[len(messages)-1]
	return last.Author == m.Author && last.Kind == m.Kind && last.Body == db.Storable(m.Body)
}

// Reply adds the requester's message and hands the case back to staff, who then have their usual time.
func (s *Store) Reply(ctx context.Context, id int64, body string) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		reply := Message{Body: body}
		switch {
		case k.Closed():
			return ErrCaseClosed
		case k.State == CaseOpen && endsWith(k.Messages, reply):
			return nil
		case len(k.Messages) >= MaxMessages:
			return ErrCaseFull
		}
		c.addMessage(id, reply)
		c.announce(id, CaseReplied, "")
		if k.State == CaseWaiting {
			c.handBack(k)
		}
		c.revise(id)
		return nil
	})
}

// Ask adds a message from staff; the case then waits for the requester.
func (s *Store) Ask(ctx context.Context, id int64, revision int, body string, by By) error {
	return s.changeUndecided(ctx, id, revision, func(c *conn, _ *Case) error {
		c.addMessage(id, Message{Author: by.Actor, Body: body})
		c.Exec(`UPDATE cases SET state = $2, revision = revision + 1 WHERE id = $1`, id, CaseWaiting)
		c.auditCase(by, ActionMessage, id)
		return nil
	})
}

// addNote also serves a case whose text has been deleted, if that is held or being reopened.
func (c *conn) addNote(k *Case, note Message) (added bool) {
	if note.Body == "" || endsWith(k.Internal, note) {
		return false
	}
	c.reviveText(k)
	c.addMessage(k.ID, note)
	return true
}

func (c *conn) reviveText(k *Case) {
	if !k.textDeleted {
		return
	}
	k.textDeleted = false
	c.Exec(`UPDATE cases SET erased = FALSE, messages_erasure = NULL WHERE id = $1`, k.ID)
	c.addMessage(k.ID, Message{Kind: ErasedMark})
}
