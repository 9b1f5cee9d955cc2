package casebook

import (
	"context"
	"hash/crc32"

	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// PositionAfter is the place after a case in the list of all. Its mark comes from the hash of the
// case's link, which is random already. It is unmarked if there is no such case.
func (s *Store) PositionAfter(ctx context.Context, id int64) (feed.Position, error) {
	c := s.db.Read(ctx, "reading a case")
	link := db.Value[string](c, `SELECT link FROM cases WHERE id = $1`, id)
	return feed.Position{Seq: id, Mark: feed.Mark(crc32.ChecksumIEEE([]byte(link)))}, c.Err
}
