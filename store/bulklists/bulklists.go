// Package bulklists keeps the lists of many sites that visitors send, and how far each has been checked.
package bulklists

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// What strangers can make us keep.
const (
	mostBytes = 128 << 20
	// leastBytes is what any list counts as, which bounds their number.
	leastBytes     = 32 << 10
	mostUnfinished = 256
)

// ErrFull means that too many lists wait to be checked.
var ErrFull = errors.New("too many lists of sites wait to be checked")

// Store is the lists' part of the store.
type Store struct {
	db       db.Database
	arrivals chan struct{}
}

// New makes a Store.
func New(d db.Database) *Store { return &Store{db: d, arrivals: make(chan struct{}, 1)} }

// Arrivals says when this process has started a check, so that it need not wait to find that out.
func (s *Store) Arrivals() <-chan struct{} { return s.arrivals }

// Add keeps a list to be checked. If its link is known already, that list is checked again.
func (s *Store) Add(ctx context.Context, link secret.Token, list bulk.List, isRationed bool) error {
	content, outcomes := pack(list), make([]bulk.Outcome, len(list.Rows))
	size := max(leastBytes, len(content)+len(outcomes))
	return s.start(ctx, link, isRationed, func(c *db.Conn) {
		c.NeedRoom()
		c.Exec(`INSERT INTO bulk_lists (hash, row_count, bytes, started_at, is_rationed, outcomes, content)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`, link.Hash(), len(list.Rows), size, c.Now, isRationed, outcomes, content)
	})
}

// CheckAgain changes nothing while the list is being checked.
func (s *Store) CheckAgain(ctx context.Context, link secret.Token, isRationed bool) error {
	return s.start(ctx, link, isRationed, func(*db.Conn) {})
}

func (s *Store) start(ctx context.Context, link secret.Token, isRationed bool, prepare func(*db.Conn)) error {
	err := s.db.Write(ctx, "starting to check a list of sites", db.Background, func(c *db.Conn) error {
		if db.Value[int](c, `SELECT count(*) FROM bulk_lists WHERE busy_until IS NOT NULL`) >= mostUnfinished {
			return ErrFull
		}
		prepare(c)
		rows := db.Value[int](c, `SELECT row_count FROM bulk_lists WHERE hash = $1`, link.Hash())
		c.Exec(`UPDATE bulk_lists SET started_at = $2, busy_until = $2, is_rationed = $3, outcomes = $4 WHERE hash = $1 AND busy_until IS NULL`,
			link.Hash(), c.Now, isRationed, make([]bulk.Outcome, rows))
		makeRoom(c)
		return nil
	})
	select {
	case s.arrivals <- struct{}{}:
	default:
	}
	return err
}

// makeRoom drops the oldest finished lists, so that filling the store keeps no newcomer out.
func makeRoom(c *db.Conn) {
	for db.Value[int64](c, `SELECT coalesce(sum(bytes), 0) FROM bulk_lists`) > mostBytes {
		if c.Exec(`DELETE FROM bulk_lists WHERE hash = (SELECT hash FROM bulk_lists WHERE busy_until IS NULL ORDER BY started_at LIMIT 1)`) == 0 {
			c.Fail(ErrFull)
		}
	}
}

const (
	reading         = "reading a list of sites"
	progressColumns = `started_at, is_rationed, outcomes, busy_until IS NULL`
)

func progressFields(p *bulk.Progress) db.Fields {
	return db.Fields{&p.StartedAt, &p.IsRationed, &p.Outcomes, &p.IsDone}
}

// Progress returns ErrNotFound for a link that is unknown or has expired.
func (s *Store) Progress(ctx context.Context, link secret.Token) (progress bulk.Progress, err error) {
	c := s.db.Read(ctx, reading)
	err = c.MustGet(progressFields(&progress), `SELECT `+progressColumns+` FROM bulk_lists WHERE hash = $1 AND started_at >= $2`,
		link.Hash(), c.Now.Add(-bulk.Life))
	return progress, err
}

// List returns what was sent.
func (s *Store) List(ctx context.Context, link secret.Token) (bulk.List, error) {
	return listOf(s.db.ReadInBulk(ctx, reading), link.Hash())
}

func listOf(c *db.Conn, hash string) (list bulk.List, err error) {
	var content []byte
	if err := c.MustGet(db.Fields{&content}, `SELECT content FROM bulk_lists WHERE hash = $1`, hash); err != nil {
		return list, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return list, err
	}
	err = json.NewDecoder(unpacked).Decode(&list)
	return list, err
}

func pack(list bulk.List) []byte {
	var content bytes.Buffer
	packer := gzip.NewWriter(&content)
	_ = json.NewEncoder(packer).Encode(list) // it is plain data, and a buffer does not fail
	_ = packer.Close()
	return content.Bytes()
}

// Expired lists the lists that have run out, one at a time since each may be large.
func Expired(now time.Time) []db.Expiry {
	const oneList = `DELETE FROM bulk_lists WHERE hash = (SELECT hash FROM bulk_lists WHERE started_at < $1 LIMIT 1) AND started_at < $1`
	return []db.Expiry{{Statement: oneList, Before: now.Add(-bulk.Life)}}
}
