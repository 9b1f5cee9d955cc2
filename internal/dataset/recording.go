package dataset

import "github.com/doorstep-bot/doorstep/store"

// Filtering is what the store records of a receipt that may have been made elsewhere.
func (r Receipt) Filtering() store.Filtering {
	return r.filtering(func(Outcome) []string { return nil })
}

// Filtering is what the store records of a run here, which also knows where its files are.
func (p *Plan) Filtering(r Receipt) store.Filtering {
	run := r.filtering(func(file Outcome) []string { return []string{absolute(file.Source), absolute(p.target(file.Name))} })
	run.Job, run.Others = p.Key(), p.Others
	return run
}

func (r Receipt) filtering(placesOf func(Outcome) []string) store.Filtering {
	run := store.Filtering{Name: r.Name, Uses: r.Uses, Position: r.Position}
	for _, file := range r.Files {
		if file.isUnjudged() {
			run.Failed = append(run.Failed, file.Name)
			continue
		}
		marks := append(placesOf(file), file.Before.String())
		if file.Kept > 0 { // files with nothing left are all alike
			marks = append(marks, file.After.String())
		}
		run.Filtered = append(run.Filtered, store.FilteredFile{Name: file.Name, Marks: marks})
	}
	return run
}
