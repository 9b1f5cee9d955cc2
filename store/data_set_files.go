package store

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Filtering is one run over some or all of a data set's files.
type Filtering struct {
	Name     string
	Uses     usage.Set
	Position int64
	// Job is the same for a run that is given the same paths again.
	Job      string
	Filtered []FilteredFile
	// Failed names the files that this job could not filter, and Others those that it left to other machines.
	Failed, Others []string
	// Whole says that the data set has no other files, whatever was recorded before. It does not count if any failed.
	Whole bool
}

// FilteredFile is taken for a file on record if it has its name and one of its marks. A name alone
// is not enough, since every folder that Spark writes has a part-00000.
type FilteredFile struct {
	Name string
	// Marks are where it was read and written, and its hashes.
	Marks []string
}

// fileRow is a file on record. One that has never been filtered has no marks.
type fileRow struct{ name, key, marks string }

func (r *fileRow) fields() db.Fields { return db.Fields{&r.name, &r.key, &r.marks} }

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
	runID, jobKey := digest(string(secret.New())), digest(run.Job)
	for key, names := range map[string][]string{jobKey: run.Failed, "": run.Others} {
		err := forEach(ctx, s, op, slices.Collect(slices.Chunk(names, filesAtOnce)), func(c *conn, some []string) { c.expectFiles(run.Name, some, key, runID) })
		if err != nil {
			return DataSet{}, err
		}
	}
	err := forEach(ctx, s, op, slices.Collect(slices.Chunk(run.Filtered, filesAtOnce)), func(c *conn, some []FilteredFile) { c.saveFiles(run, some, runID) })
	if err != nil {
		return DataSet{}, err
	}
	err = s.write(ctx, op, db.Urgent, func(c *conn) error {
		c.lockDataSet(run.Name)
		// What failed in this job before, and has not now, is no longer among its files.
		c.Exec(`DELETE FROM data_set_files WHERE data_set = $1 AND run <> $2 AND (key = $3 OR $4)`, run.Name, runID, jobKey, run.Whole && len(run.Failed) == 0)
		c.sumUpDataSet(run, by)
		return nil
	})
	if err != nil {
		return DataSet{}, err
	}
	return s.dataSet(ctx, run.Name)
}

// expectFiles notes those that are not on record as unfiltered.
func (c *conn) expectFiles(dataSet string, names []string, key, runID string) {
	c.lockDataSet(dataSet)
	for _, name := range names {
		if c.Exists(`SELECT 1 FROM data_set_files WHERE data_set = $1 AND name = $2 AND marks <> ''`, dataSet, digest(name)) {
			continue
		}
		c.Exec(`INSERT INTO data_set_files (data_set, name, key, marks, uses, position, run) VALUES ($1, $2, $3, '', 0, -1, $4)
			ON CONFLICT (data_set, name, key) DO UPDATE SET run = $4`, dataSet, digest(name), key, runID)
	}
}

func (c *conn) saveFiles(run Filtering, files []FilteredFile, runID string) {
	c.lockDataSet(run.Name)
	for _, file := range files {
		name, marks := digest(file.Name), make([]string, len(file.Marks))
		for i, mark := range file.Marks {
			marks[i] = digest(mark)
		}
		known := marks
		for _, row := range db.List(c, (*fileRow).fields, `SELECT name, key, marks FROM data_set_files WHERE data_set = $1 AND name = $2`, run.Name, name) {
			earlier := strings.Fields(row.marks)
			if len(earlier) == 0 || slices.ContainsFunc(marks, func(mark string) bool { return slices.Contains(earlier, mark) }) {
				c.Exec(`DELETE FROM data_set_files WHERE data_set = $1 AND name = $2 AND key = $3`, run.Name, name, row.key)
				known = mergeMarks(earlier, known)
			}
		}
		c.Exec(`INSERT INTO data_set_files (data_set, name, key, marks, uses, position, run) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			run.Name, name, string(secret.New()), strings.Join(known, " "), int64(run.Uses), run.Position, runID)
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
