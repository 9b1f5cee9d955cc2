package export

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// ResultsHeader starts the CSV of a visitor's list.
const ResultsHeader = byteOrderMark + "site,state,refused,subdomains,unchecked,cause,line,record,receipt\r\n"

// WriteResults writes some rows of that CSV, with a receipt for each site at which anything is refused.
func WriteResults(ctx context.Context, w io.Writer, st *store.Store, issuer policy.Policy, results []bulk.Result) error {
	out := bufio.NewWriter(w)
	for _, result := range results {
		receipt, err := receiptFor(ctx, st, issuer, result)
		if err != nil {
			return err
		}
		var subdomains string
		if result.CoversSubdomains() {
			subdomains = "yes"
		}
		writeQuoted(out, userText(result.Name()), string(result.State()), usesCell(result.Refused), subdomains, string(result.Unchecked()),
			string(result.Cause), strconv.Itoa(result.Line), strings.Join(result.ZoneLines(), "\n"), string(receipt))
	}
	return out.Flush()
}

func receiptFor(ctx context.Context, st *store.Store, issuer policy.Policy, result bulk.Result) ([]byte, error) {
	if result.Refused == usage.Nothing {
		return nil, nil
	}
	receipt, err := OptOutReceipt(ctx, st, issuer, result.Site.Rule())
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // it has just been lifted
	}
	return receipt, err
}

func usesCell(uses usage.Set) string {
	if uses == usage.Everything {
		return "all"
	}
	return uses.String()
}
