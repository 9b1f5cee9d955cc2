package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Merge joins the receipts of the machines that shared one run. It refuses a run that is not whole.
func Merge(receipts []Receipt) (Receipt, error) {
	first := receipts[0]
	whole := Receipt{Basis: first.Basis, Field: first.Field, Parts: cmp.Or(first.Shard.Of, len(receipts))}
	hasShard := map[int]bool{}
	for _, r := range receipts {
		switch {
		case r.Basis != first.Basis:
			return whole, errors.New("the receipts are for different uses or positions of the feed; give every machine the same snapshot or --position")
		case r.Field != first.Field:
			return whole, errors.New("the receipts are for different fields")
		case r.Shard.Of != first.Shard.Of || r.AllFiles != first.AllFiles:
			return whole, errors.New("the receipts are not shards of one run; every machine must find the same files")
		}
		hasShard[r.Shard.Number] = true
		whole.Files = append(whole.Files, r.Files...)
	}
	for number := 1; number <= first.Shard.Of; number++ {
		if !hasShard[number] {
			return whole, fmt.Errorf("receipts are missing for %d of the shards, the first being %s",
				first.Shard.Of-len(hasShard), Shard{number, first.Shard.Of})
		}
	}
	if unjudged := len(whole.Filtering().Failed); unjudged > 0 {
		return whole, fmt.Errorf("files that failed, or of which no record could be judged: %d; filter them again first", unjudged)
	}
	slices.SortFunc(whole.Files, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Compare(a.Before[:], b.Before[:]))
	})
	// A receipt may have been named twice.
	whole.Files = slices.CompactFunc(whole.Files, func(a, b Outcome) bool {
		return a.Name == b.Name && a.Before == b.Before && a.After == b.After
	})
	return whole, nil
}
