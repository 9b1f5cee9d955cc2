package sqlite

import (
	"math"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/words"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// Only an erasure can be waiting for one transaction of indexing, and long ones are cheaper.
	indexingTime = time.Second
	textsPerRead = 16
	// With room for fewer bytes of text than this, texts are read one by one.
	ampleRoom = 4 << 20
)

// progress is how far an index has come.
type progress struct {
	// position is the last entry of the journal that has been applied.
	position int64
	// The texts up to lastToFill are older than the index, and are read in order of their IDs.
	filledThrough, lastToFill int64
}

// textSource reads from the store what one transaction of indexing needs.
type textSource struct {
	store   *db.Conn
	batches chan textBatch
	// room is how many more bytes of text the transaction may take.
	room int64
	// These may be read once batches is closed.
	progress
	more bool
}

type textBatch struct {
	deleted db.IDList
	added   []splitText
}

type splitText struct {
	id                  int64
	title, body, joined string
}

// roomForTexts keeps one transaction from using up a disk's reserve. Words may take several times
// their text's size, in the log and again in the file, while the crawl fills the same disk.
func roomForTexts(disk db.Disk) int64 {
	const shareOfFree = 64
	if disk.Size == 0 {
		return math.MaxInt64
	}
	return disk.Free / shareOfFree
}

func (s *textSource) perRead() int {
	if s.room < ampleRoom {
		return 1
	}
	return textsPerRead
}

func (s *textSource) run() {
	defer close(s.batches)
	s.store.Fail(s.store.Do(func(*db.Conn) error {
		s.more = true
		for started := time.Now(); s.more && s.room >= 0 && time.Since(started) < indexingTime; {
			s.more = s.followJournal() || s.fill()
		}
		return nil
	}))
}

// followJournal sends the next few entries, and reports whether there were any.
func (s *textSource) followJournal() bool {
	var added, deleted db.IDList
	var id int64
	var isDeletion bool
	s.store.Each(db.Fields{&s.position, &id, &isDeletion}, func() {
		if isDeletion {
			deleted = append(deleted, id)
		} else {
			added = append(added, id)
		}
	}, `SELECT seq, text_id, deleted FROM text_changes WHERE seq > $1 ORDER BY seq LIMIT $2`, s.position, s.perRead())
	// Texts are read as they are now. A later entry puts right any that changes again.
	s.batches <- textBatch{deleted: deleted, added: s.split(`id {ids $1} ORDER BY id`, added)}
	return len(added)+len(deleted) > 0
}

// fill sends the next few texts that are older than the index, and reports whether there were any.
func (s *textSource) fill() bool {
	texts := s.split(`id > $1 AND id <= $2 ORDER BY id LIMIT $3`, s.filledThrough, s.lastToFill, s.perRead())
	if len(texts) == 0 {
		s.filledThrough = s.lastToFill
		return false
	}
	s.filledThrough = texts[len(texts)-1].id
	s.batches <- textBatch{added: texts}
	return true
}

func (s *textSource) split(condition string, args ...any) []splitText {
	fields := func(t *splitText) db.Fields { return db.Fields{&t.id, &t.title, &t.body} }
	texts := db.List(s.store, fields, `SELECT id, title, body FROM texts WHERE `+condition, args...)
	for i, t := range texts {
		s.room -= int64(len(t.title) + len(t.body))
		title, body := words.Split(t.title), words.Split(t.body)
		texts[i] = splitText{id: t.id, title: title.InOrder, body: body.InOrder, joined: title.Joined + body.Joined}
	}
	return texts
}
