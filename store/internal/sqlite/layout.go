package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overflow and free-list pages start with a page number. Below this count, its
// first byte cannot be mistaken for a b-tree page's type.
const mostPages = 1 << 25

// ErrLayout means that the file is of a kind whose pages are not written to.
var ErrLayout = errors.New("deleted text cannot be erased from this file")

// layout is what the file's header says of its pages (sqlite.org/fileformat.html, section 1.3).
type layout struct {
	pages, pageSize int64
	// pointerMaps is true with auto_vacuum, whose pages can start like a b-tree's.
	pointerMaps bool
}

func (e *Engine) readLayout(ctx context.Context) (layout, error) {
	return layoutOf(e.Read(ctx, "reading the file's layout", db.Bulk))
}

func layoutOf(c *db.Conn) (layout, error) {
	var file layout
	var header []byte
	err := c.MustGet(db.Fields{&file.pages, &file.pageSize, &header},
		`SELECT (SELECT page_count FROM pragma_page_count), length(data), substr(data, 1, 100) FROM sqlite_dbpage WHERE pgno = 1`)
	if err != nil {
		return file, err
	}
	file.pointerMaps = binary.BigEndian.Uint32(header[52:]) != 0
	reserved := header[20]
	if reserved != 0 {
		return file, fmt.Errorf("%w: an extension has reserved %d bytes of each page, as for checksums", ErrLayout, reserved)
	}
	if file.pages >= mostPages {
		return file, fmt.Errorf("%w: it has more than %d pages", ErrLayout, mostPages)
	}
	return file, nil
}

// possibleTreePages leaves out page 1, which has the header and only ever held the schema.
func (l layout) possibleTreePages(first, last int64) (numbers db.IDList) {
	for number := max(first, 2); number <= last; number++ {
		if !l.isPointerMap(number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// isPointerMap follows section 1.8: page 2 is the first, and each comes before the pages that it describes.
func (l layout) isPointerMap(number int64) bool {
	const bytesPerEntry, lockByte = 5, 1 << 30
	if !l.pointerMaps {
		return false
	}
	period := l.pageSize/bytesPerEntry + 1
	nearest := (number-2)/period*period + 2
	if nearest == lockByte/l.pageSize+1 {
		nearest++ // that page is never used
	}
	return number == nearest
}
