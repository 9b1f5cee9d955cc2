package store

import (
	"context"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxDataSets is the most that can be on record.
const MaxDataSets = 1000

// ErrTooManyDataSets means that a new name would pass MaxDataSets.
var ErrTooManyDataSets = fmt.Errorf("%d data sets are on record already; forget one first", MaxDataSets)

// unfiltered is the position of a file that is known, but has not been filtered.
const unfiltered = -1

// DataSet is a named collection of files. It is as far along the change feed as its oldest file.
type DataSet struct {
	Name       string
	Uses       usage.Set
	Position   int64
	Files      int
	RecordedAt time.Time
	// Behind counts the changes since, or is 0 if none of them has refused one of its uses.
	Behind int64
}

// Incomplete reports whether one of its files has never been filtered.
func (d DataSet) Incomplete() bool { return d.Position == unfiltered }

// UpToDate reports whether filtering it again would remove nothing.
func (d DataSet) UpToDate() bool { return !d.Incomplete() && d.Behind == 0 }

const dataSetColumns = `name, uses, position, files, recorded_at`

func (d *DataSet) fields() db.Fields {
	return db.Fields{&d.Name, &d.Uses, &d.Position, &d.Files, &d.RecordedAt}
}

func (s *Store) addDataSet(ctx context.Context, run Filtering) error {
	return s.write(ctx, "recording a data set", db.Urgent, func(c *conn) error {
		if db.Value[int](c, `SELECT count(*) FROM data_sets WHERE name <> $1`, run.Name) >= MaxDataSets {
			return ErrTooManyDataSets
		}
		c.Exec(`INSERT INTO data_sets (`+dataSetColumns+`) VALUES ($1, $2, -1, 0, $3) ON CONFLICT DO NOTHING`, run.Name, int64(run.Uses), c.Now)
		return nil
	})
}

// lockDataSet makes machines that finish together take turns, so that the last one sees all.
func (c *conn) lockDataSet(name string) {
	c.Exec(`UPDATE data_sets SET recorded_at = $2 WHERE name = $1`, name, c.Now)
}

// sumUpDataSet takes a file for unfiltered unless it was filtered for all of the run's uses.
func (c *conn) sumUpDataSet(run Filtering, by By) {
	c.Exec(`UPDATE data_sets SET uses = $2, files = (SELECT count(*) FROM data_set_files WHERE data_set = $1),
		position = (SELECT coalesce(min(CASE WHEN (data_set_files.uses | $2) = $2 THEN data_set_files.position ELSE -1 END), -1) FROM data_set_files WHERE data_set = $1)
		WHERE name = $1`, run.Name, int64(run.Uses))
	c.audit(by, ActionRecordDataSet, fmt.Sprintf("%s: position %d, filtered %d, failed %d", run.Name, run.Position, len(run.Filtered), len(run.Failed)))
}

func (s *Store) dataSet(ctx context.Context, name string) (set DataSet, err error) {
	c := s.readInBulk(ctx, "reading a data set")
	if err := c.MustGet(set.fields(), `SELECT `+dataSetColumns+` FROM data_sets WHERE name = $1`, name); err != nil {
		return set, err
	}
	set.Behind = c.behind(set)
	return set, c.Err
}

// ForgetDataSet takes a data set off the record, or returns ErrNotFound.
func (s *Store) ForgetDataSet(ctx context.Context, name string, by By) error {
	return s.write(ctx, "forgetting a data set", db.Urgent, func(c *conn) error {
		if c.Exec(`DELETE FROM data_sets WHERE name = $1`, name) == 0 {
			return ErrNotFound
		}
		c.Exec(`DELETE FROM data_set_files WHERE data_set = $1`, name)
		c.audit(by, ActionForgetDataSet, name)
		return nil
	})
}

// DataSets lists them by name.
func (s *Store) DataSets(ctx context.Context) ([]DataSet, error) {
	c := s.readInBulk(ctx, "listing data sets")
	sets := c.dataSets()
	for i := range sets {
		sets[i].Behind = c.behind(sets[i])
	}
	return sets, c.Err
}

func (c *conn) dataSets() []DataSet {
	return db.List(c, (*DataSet).fields, `SELECT `+dataSetColumns+` FROM data_sets ORDER BY name`)
}

func (c *conn) behind(d DataSet) int64 {
	where := &db.Where{}
	where.And(`seq > ? AND op = 'add'`, d.Position)
	whereUsesOverlap(where, d.Uses)
	if !c.Exists(`SELECT 1 FROM changes WHERE `+where.SQL(), where.Args()...) {
		return 0
	}
	return c.counter(changeCounter) - max(d.Position, 0)
}

// loadRemovals goes by when each exclusion last came, since undoing a decision can bring one back.
func (c *conn) loadRemovals(k *Case) {
	sets := c.dataSets()
	if len(sets) == 0 {
		return
	}
	needed := db.Value[int64](c, `SELECT coalesce(max(seq), 0) FROM case_targets JOIN changes USING (site, path, scope)
		WHERE case_id = $1 AND `+inForce+` AND op = 'add' AND source = $2`, k.ID, FromCase)
	for _, set := range sets {
		if set.Position >= needed {
			k.RemovedFrom = append(k.RemovedFrom, set.Name)
		} else {
			k.NotRemovedFrom = append(k.NotRemovedFrom, set.Name)
		}
	}
}
