package dataset

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/store/datasets"
)

// Filtering is what the store records of a receipt. Of one that was made elsewhere, it knows only the hashes.
func (r Receipt) Filtering() datasets.Filtering {
	return r.filtering(func(file Outcome) datasets.File { return datasets.File{Name: file.Name} })
}

// Filtering is what the store records of a run here.
func (p *Plan) Filtering(r Receipt) datasets.Filtering {
	run := r.filtering(func(file Outcome) datasets.File { return p.located(file.Name, file.Source) })
	run.Job = p.pathsKey()
	for _, other := range p.others {
		run.Others = append(run.Others, p.located(other.name, other.source))
	}
	return run
}

// Leftover is how the store knows a copy in Out.
func (p *Plan) Leftover(name string) datasets.File { return p.located(name, p.target(name)) }

func (p *Plan) located(name, source string) datasets.File {
	return datasets.File{Name: name, From: []string{absolute(source)}, To: []string{absolute(p.target(name))}}
}

func (r Receipt) filtering(locate func(Outcome) datasets.File) datasets.Filtering {
	run := datasets.Filtering{Name: r.Name, Uses: r.Uses, Position: r.Position, Label: r.Mark}
	if r.checksReservations() && !r.lacksASurvey() {
		run.Checked = &datasets.Checked{
			Readers: r.Readers, LastCopy: int64(r.LastCopy), Origins: r.KeptOrigins.Keys, HasOtherOrigins: r.KeptOrigins.Unlisted > 0,
		}
	}
	for _, outcome := range r.Files {
		file := locate(outcome)
		if outcome.isUnjudged() || r.LacksAField() {
			run.Failed = append(run.Failed, file)
			continue
		}
		file.From, file.To = append(file.From, outcome.Before.String()), append(file.To, outcome.After.String())
		run.Filtered = append(run.Filtered, file)
	}
	return run
}

// lacksASurvey is true of a run for mining that kept unread sites, and had no site's tdmrep.json, which a survey asks all for.
func (r Receipt) lacksASurvey() bool {
	keepsUnread := r.UnreadSites.Count() > 0 && !r.RemovesUnread
	return keepsUnread && slices.ContainsFunc(r.Readers, reservation.Reader.Mines) && !slices.Contains(r.Kinds, reservation.TDMRep)
}
