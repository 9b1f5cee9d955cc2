package store

import (
	"context"
	"encoding/binary"
	"slices"
)

// secure_delete overwrites a deleted row where it lies, but not the copies that
// it left behind when SQLite moved it between pages earlier. Those sit in the
// unused gap of b-tree pages (sqlite.org/fileformat.html, section 1.6), which
// only VACUUM clears, and that would lock opt-outs out. So the gaps are zeroed
// here, a few pages at a time. A copy never moves, so one pass is enough.

const (
	pagesPerGapScan = 128
	// Other pages start with a page number. Below this count, its first byte
	// cannot be mistaken for a b-tree page's type.
	mostPagesForGapScan = 1 << 25
)

const treePages = `SELECT pgno, data FROM sqlite_dbpage WHERE pgno {ids $1} AND substr(data, 1, 1) IN (x'02', x'05', x'0a', x'0d')
	AND (SELECT page_count FROM pragma_page_count) < $2`

func (e *sqliteEngine) wipeGaps(ctx context.Context) error {
	r := e.reader(ctx)
	count := value[int64](r, `SELECT page_count FROM pragma_page_count`)
	// Page 1 has the file's header and only ever held the schema.
	for first := int64(2); first <= count && r.err == nil; first += pagesPerGapScan {
		var numbers, littered idList
		for number := first; number < first+pagesPerGapScan && number <= count; number++ {
			numbers = append(numbers, number)
		}
		r = e.reader(ctx)
		for _, page := range litteredPages(r, numbers) {
			littered = append(littered, page.number)
		}
		if len(littered) == 0 {
			continue
		}
		err := e.transact(ctx, background, func(c *conn) error {
			// Read again under the write lock: they may have changed.
			for _, page := range litteredPages(c, littered) {
				clear(page.gap())
				c.exec(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, page.number, page.data)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return r.err
}

type treePage struct {
	number int64
	data   []byte
}

func litteredPages(c *conn, numbers idList) []treePage {
	pages := list(c, func(p *treePage) fields { return fields{&p.number, &p.data} }, treePages, numbers, mostPagesForGapScan)
	return slices.DeleteFunc(pages, func(p treePage) bool {
		return !slices.ContainsFunc(p.gap(), func(b byte) bool { return b != 0 })
	})
}

// gap is the space between a page's cell pointers and its cells.
func (p treePage) gap() []byte {
	const leafFlag = 0x08
	header := 12
	if p.data[0]&leafFlag != 0 {
		header = 8
	}
	start, end := header+2*int(binary.BigEndian.Uint16(p.data[3:])), int(binary.BigEndian.Uint16(p.data[5:]))
	if start > end || end > len(p.data) {
		return nil
	}
	return p.data[start:end]
}
