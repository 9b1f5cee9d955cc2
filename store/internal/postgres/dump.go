package postgres

import (
	"context"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// tableNumber is the server's number for the table of counters. A replica and an upgraded server keep it, and a dump does not.
const tableNumber db.Counter = "table_number"

// adoptDump leaves word if the store has been loaded from a dump since it was last opened.
func (e *Engine) adoptDump(ctx context.Context) error {
	const op = "taking a dump into use"
	r := e.Read(ctx, op, db.Prompt)
	present := db.Value[int64](r, `SELECT 'counters'::regclass::oid::bigint`)
	noted := r.Counter(tableNumber)
	isOlderFormat := noted == 0
	if r.Err != nil || noted == present || isOlderFormat {
		return r.Err
	}
	return e.Write(ctx, op, db.Urgent, func(c *db.Conn) error {
		c.Start(db.OpenedAsBackup, 1)
		c.Set(tableNumber, present)
		return nil
	})
}
