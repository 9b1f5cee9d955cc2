package db_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

func TestAnUnknownOrMisusedMacroFails(t *testing.T) {
	for _, query := range []string{`SELECT 1 {lokc}`, `SELECT 1 {lock $1}`, `SELECT 1 WHERE 1 {ids}`} {
		_, err := sqlite.Dialect.Expand(query)
		testbed.Contains(t, fmt.Sprint(err), "unknown SQL macro")
	}
}

func TestBothDialectsKnowTheSameMacros(t *testing.T) {
	testbed.Equal(t, "macros", slices.Sorted(maps.Keys(sqlite.Dialect.Macros)), slices.Sorted(maps.Keys(postgres.Dialect.Macros)))
}

// A released migration changes with its file, and also with any macro that it uses.
func TestReleasedMigrationsExpandAsTheyDid(t *testing.T) {
	for dialect, digests := range map[*db.Dialect][]string{
		sqlite.Dialect: {
			"62448db762eb48bb", "d9612efd54378bd7", "3d76344e82411320", "03359e0770165a53", "02e3323addac34e0",
			"a3668c25ce8ca60e", "b14e90872526b6da", "291ca7b0171529c2", "5039396b52016bdf",
			"f9a55c6c9196597a", "73b4ad4804d72c7b", "bdcdbe2378cb4552",
		},
		postgres.Dialect: {
			"4f3d094eab6a8f97", "2d6d1b2f906ebaa3", "85832993d58747e1", "5935cce164b84869", "7f9e44a35082ede6",
			"10746d2c35007c0b", "609f3dc3ba54e52f", "bdba6010bd92717c", "252006ea51ec2eae",
			"1f7255440bd6c838", "f47d29755c14d949", "0c473acd7faaf278",
		},
	} {
		scripts, err := dialect.Migrations()
		testbed.Must(t, err)
		for i, want := range digests {
			digest := sha256.Sum256([]byte(scripts[i]))
			testbed.Equal(t, fmt.Sprint(dialect.Name, " format ", i+1), fmt.Sprintf("%x", digest[:8]), want)
		}
	}
}
