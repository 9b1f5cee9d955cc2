package store

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Filtering is one run over some or all of a data set's files.
type Filtering struct {
	Name     string
	Uses     usage.Set
	Position int64
	// Job is the same for every run that is given the same paths.
	Job      string
	Filtered []DataSetFile
	// Failed are the files that this run could not filter, and Others those that it left to other machines.
	Failed, Others []DataSetFile
	// Whole says that the data set has no other files, whatever was recorded before. It does not count if any failed.
	Whole bool
}

// DataSetFile is taken for a file on record if it has its name, and comes from something that it came
// from or became. A name alone is not enough, since every folder that Spark writes has a part-00000.
type DataSetFile struct {
	Name string
	// From and To are marks of the input and of the copy: where it lies, and its hash.
	From, To []string
}

// fileRow is a file on record. One that has never been filtered has its job for a key.
type fileRow struct{ key, marks string }

// digest keeps paths out of the store, since they may name a site.
func digest(text string) string {
	hash := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(hash[:12])
}

// RecordFiltering returns the data set as it then stands. What may be behind is
// saved first and the summary last, so that a failure half-way claims too little.
func (s *Store) RecordFiltering(ctx context.Context, run Filtering, by By) (DataSet, error) {
	const filesAtOnce, op = 100, "recording a data set's files"
	if err := s.addDataSet(ctx, run); err != nil {
		return DataSet{}, err
	}
	expected := slices.Collect(slices.Chunk(slices.Concat(run.Failed, run.Others), filesAtOnce))
	if err := forEach(ctx, s, op, expected, func(c *conn, some []DataSetFile) { c.expectFiles(run, some) }); err != nil {
		return DataSet{}, err
	}
	runID, filtered := string(secret.New()), slices.Collect(slices.Chunk(run.Filtered, filesAtOnce))
	if err := forEach(ctx, s, op, filtered, func(c *conn, some []DataSetFile) { c.saveFiles(run, some, runID) }); err != nil {
		return DataSet{}, err
	}
	err := s.write(ctx, op, db.Urgent, func(c *conn) error {
		c.lockDataSet(run.Name)
		c.dropVanished(run)
		if run.Whole && len(run.Failed) == 0 {
			c.Exec(`DELETE FROM data_set_files WHERE data_set = $1 AND run <> $2`, run.Name, runID)
		}
		c.sumUpDataSet(run, by)
		return nil
	})
	if err != nil {
		return DataSet{}, err
	}
	return s.dataSet(ctx, run.Name)
}

func digests(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, digest(text))
	}
	return all
}

func (c *conn) rowsOf(dataSet string, file DataSetFile) []fileRow {
	namesakes := db.List(c, func(r *fileRow) db.Fields { return db.Fields{&r.key, &r.marks} },
		`SELECT key, marks FROM data_set_files WHERE data_set = $1 AND name = $2`, dataSet, digest(file.Name))
	from := digests(file.From)
	return slices.DeleteFunc(namesakes, func(row fileRow) bool {
		return !slices.ContainsFunc(from, func(mark string) bool { return strings.Contains(row.marks, mark) })
	})
}

const insertDataSetFile = `INSERT INTO data_set_files (data_set, name, key, marks, uses, position, run) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`

// expectFiles notes those that are not on record as unfiltered.
func (c *conn) expectFiles(run Filtering, files []DataSetFile) {
	c.lockDataSet(run.Name)
	for _, file := range files {
		if len(c.rowsOf(run.Name, file)) == 0 {
			c.Exec(insertDataSetFile, run.Name, digest(file.Name), digest(run.Job), strings.Join(digests(file.From), " "), int64(run.Uses), unfiltered, "")
		}
	}
}

// dropVanished forgets the files that this job never filtered, and no longer finds.
func (c *conn) dropVanished(run Filtering) {
	isFound := map[string]bool{}
	for _, file := range slices.Concat(run.Failed, run.Others) {
		isFound[digest(file.Name)] = true
	}
	for _, name := range db.Column[string](c, `SELECT name FROM data_set_files WHERE data_set = $1 AND key = $2`, run.Name, digest(run.Job)) {
		if !isFound[name] {
			c.Exec(`DELETE FROM data_set_files WHERE data_set = $1 AND name = $2 AND key = $3`, run.Name, name, digest(run.Job))
		}
	}
}

func (c *conn) saveFiles(run Filtering, files []DataSetFile, runID string) {
	c.lockDataSet(run.Name)
	for _, file := range files {
		marks := digests(slices.Concat(file.From, file.To))
		for _, row := range c.rowsOf(run.Name, file) {
			c.Exec(`DELETE FROM data_set_files WHERE data_set = $1 AND name = $2 AND key = $3`, run.Name, digest(file.Name), row.key)
			marks = mergeMarks(strings.Fields(row.marks), marks)
		}
		c.Exec(insertDataSetFile, run.Name, digest(file.Name), string(secret.New()), strings.Join(marks, " "), int64(run.Uses), run.Position, runID)
	}
}

// mergeMarks keeps the first and the latest, since either the original or the last copy may be filtered next.
func mergeMarks(earlier, latest []string) []string {
	const first = 8
	merged := slices.Clone(earlier[:min(len(earlier), first)])
	for _, mark := range latest {
		if !slices.Contains(merged, mark) {
			merged = append(merged, mark)
		}
	}
	return merged
}
