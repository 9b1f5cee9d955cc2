package exclusion

import (
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Importing works out what a list adds, from its entries in order. An entry's Source is the one that the list names.
type Importing struct {
	fresh []Exclusion
	// taken is what those refuse.
	taken map[site.Rule]usage.Set
}

// NewImporting starts on a list.
func NewImporting() *Importing { return &Importing{taken: map[site.Rule]usage.Set{}} }

// Take judges an entry by the exclusions that its rule has. It becomes an import whatever source it names,
// since nobody has proved anything to this store.
func (i *Importing) Take(entry Exclusion, inForce Verdict) {
	// An exclusion that someone else can take back does not stand in for the entry, unless the entry is its copy.
	standIns := inForce.Where(func(e Exclusion) bool {
		return e.Source == FromStaff || e.Source == FromImport || e.Source == entry.Source
	})
	taken, found := i.taken[entry.Rule]
	if !found {
		taken = usage.Nothing
	}
	if standIns.Refused().With(taken).Includes(entry.Uses) {
		return
	}
	entry.Source = FromImport
	i.fresh = append(i.fresh, entry)
	i.taken[entry.Rule] = taken.With(entry.Uses)
}

// Fresh returns the exclusions to add.
func (i *Importing) Fresh() []Exclusion { return i.fresh }
