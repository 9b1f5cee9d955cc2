package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// secure_delete overwrites a deleted row where it lies, but not the copies that
// it left behind when SQLite moved it between pages earlier. Those sit in the
// unused gap of b-tree pages (sqlite.org/fileformat.html, section 1.6), which
// only VACUUM clears, and that would lock opt-outs out. So the gaps are zeroed
// here, a few pages at a time.

const zeroingGaps db.Operation = "zeroing unused space"

const pagesPerGapScan = 128

// The second condition keeps the layout's limit true of a file that has grown meanwhile.
const treePages = `SELECT pgno, data FROM sqlite_dbpage WHERE pgno {ids $1}
	AND substr(data, 1, 1) IN (x'02', x'05', x'0a', x'0d') AND (SELECT page_count FROM pragma_page_count) < $2`

// zeroGaps goes through the file twice. A write can swap two neighbouring pages,
// gaps and all, and so carry one past a single pass.
func (e *Engine) zeroGaps(ctx context.Context) error {
	for range 2 {
		if err := e.zeroGapsOnce(ctx); err != nil {
			return err
		}
	}
	_, err := e.readLayout(ctx) // in case the file outgrew the limit, and pages were passed over
	return err
}

// zeroGapsOnce goes from the last page to the first, the way in which auto_vacuum moves them.
func (e *Engine) zeroGapsOnce(ctx context.Context) error {
	file, err := e.readLayout(ctx)
	if err != nil {
		return err
	}
	batch := db.Batch[int64]{Op: zeroingGaps, Stride: 8, Do: zeroGapsOf}
	for last := file.pages; last > 0; last -= pagesPerGapScan {
		c := e.Read(ctx, zeroingGaps, db.Bulk)
		e.compute(func() {
			for _, page := range pagesWithLeftovers(c, file.possibleTreePages(last-pagesPerGapScan+1, last)) {
				batch.Items = append(batch.Items, page.number)
			}
		})
		if c.Err != nil {
			return c.Err
		}
		if len(batch.Items) < pagesPerGapScan && last > pagesPerGapScan {
			continue
		}
		if _, err := batch.Run(ctx, db.New(e)); err != nil {
			return err
		}
		batch.Items = nil
	}
	return nil
}

// zeroGapsOf reads the pages again under the write lock, since they may have changed.
func zeroGapsOf(c *db.Conn, numbers []int64) (zeroed int, err error) {
	for _, page := range pagesWithLeftovers(c, numbers) {
		clear(page.gap())
		zeroed += c.Exec(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, page.number, page.data)
	}
	return zeroed, c.Err
}

type treePage struct {
	number int64
	data   []byte
}

func pagesWithLeftovers(c *db.Conn, numbers db.IDList) []treePage {
	pages := db.List(c, func(p *treePage) db.Fields { return db.Fields{&p.number, &p.data} }, treePages, numbers, mostPages)
	return slices.DeleteFunc(pages, func(p treePage) bool {
		gap := p.gap()
		return bytes.Count(gap, []byte{0}) == len(gap)
	})
}

// gap is the space between a page's cell pointers and its cells.
func (p treePage) gap() []byte {
	const leafFlag, largestPage = 0x08, 65536
	header := 12
	if p.data[0]&leafFlag != 0 {
		header = 8
	}
	cells := int(binary.BigEndian.Uint16(p.data[3:]))
	start, end := header+2*cells, int(binary.BigEndian.Uint16(p.data[5:]))
	if end == 0 {
		end = largestPage
	}
	if start > end || end > len(p.data) {
		return nil
	}
	return p.data[start:end]
}
