package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/usage"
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

// Filtering is one run over some or all of a data set's files.
type Filtering struct {
	Name     string
	Uses     usage.Set
	Position int64
	// Filtered are the paths of the run's files, and Others those that it left to other machines.
	Filtered, Others []string
	// Whole says that the data set has no other files, whatever was recorded before.
	Whole bool
}

// RecordFiltering returns the data set as it then stands.
func (s *Store) RecordFiltering(ctx context.Context, run Filtering, by By) (DataSet, error) {
	if err := s.beginFiltering(ctx, run); err != nil {
		return DataSet{}, err
	}
	// A position moves only in the last step, so a failure half-way claims too little.
	err := s.saveDataSetFiles(ctx, run.Name, run.Others, unfiltered, `DO NOTHING`)
	if err != nil {
		return DataSet{}, err
	}
	err = s.saveDataSetFiles(ctx, run.Name, run.Filtered, run.Position, `DO UPDATE SET position = excluded.position`)
	if err != nil {
		return DataSet{}, err
	}
	var recorded DataSet
	err = s.write(ctx, "recording a data set", db.Urgent, func(c *conn) error {
		// Machines that finish together take turns from here, so the last one sees all.
		c.Exec(`UPDATE data_sets SET recorded_at = $2 WHERE name = $1`, run.Name, c.Now)
		c.Exec(`UPDATE data_sets SET files = (SELECT count(*) FROM data_set_files WHERE data_set = $1),
			position = coalesce((SELECT min(position) FROM data_set_files WHERE data_set = $1), -1) WHERE name = $1`, run.Name)
		c.audit(by, ActionRecordDataSet, fmt.Sprintf("%s: %d files at position %d", run.Name, len(run.Filtered), run.Position))
		return c.MustGet(recorded.fields(), `SELECT `+dataSetColumns+` FROM data_sets WHERE name = $1`, run.Name)
	})
	if err != nil {
		return DataSet{}, err
	}
	c := s.readInBulk(ctx, "reading a data set")
	recorded.Behind = c.behind(recorded)
	return recorded, c.Err
}

func (s *Store) beginFiltering(ctx context.Context, run Filtering) error {
	return s.write(ctx, "recording a data set", db.Urgent, func(c *conn) error {
		if db.Value[int](c, `SELECT count(*) FROM data_sets WHERE name <> $1`, run.Name) >= MaxDataSets {
			return ErrTooManyDataSets
		}
		c.Exec(`INSERT INTO data_sets (`+dataSetColumns+`) VALUES ($1, $2, -1, 0, $3) ON CONFLICT DO NOTHING`, run.Name, int64(run.Uses), c.Now)
		// What was filtered for other uses says nothing about these.
		if c.Exec(`UPDATE data_sets SET uses = $2, position = -1 WHERE name = $1 AND uses <> $2`, run.Name, int64(run.Uses)) > 0 {
			c.Exec(`UPDATE data_set_files SET position = -1 WHERE data_set = $1`, run.Name)
		}
		if run.Whole {
			c.Exec(`UPDATE data_sets SET position = -1 WHERE name = $1`, run.Name)
			c.Exec(`DELETE FROM data_set_files WHERE data_set = $1`, run.Name)
		}
		return nil
	})
}

func (s *Store) saveDataSetFiles(ctx context.Context, name string, paths []string, position int64, onConflict string) error {
	const filesPerStatement = 200
	batches := slices.Collect(slices.Chunk(paths, filesPerStatement))
	return forEach(ctx, s, "recording a data set's files", batches, func(c *conn, batch []string) {
		rows := make([]db.Fields, len(batch))
		for i, path := range batch {
			hash := sha256.Sum256([]byte(path))
			rows[i] = db.Fields{name, fmt.Sprintf("%x", hash[:12]), position}
		}
		c.Insert(`INSERT INTO data_set_files (data_set, file, position)`, rows, `ON CONFLICT (data_set, file) `+onConflict)
	})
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
	// A usage.Set has a bit for each use that it lacks.
	if !c.Exists(`SELECT 1 FROM changes WHERE seq > $1 AND op = 'add' AND (uses | $2) <> $3`, d.Position, int64(d.Uses), int64(usage.Nothing)) {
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
