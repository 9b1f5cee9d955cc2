package chores_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestBackupsFollowTheScheduleAndOnlyTheirOwnAreDeleted(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	st := testbed.OpenStore(t, testbed.MigratedStoreURL(t), func() time.Time { return now })
	settings := config.Backup{Folder: t.TempDir(), Every: policy.Duration(policy.Day), Keep: 2}
	for _, name := range []string{"doorstep-monday.db", "doorstep-20310101T000000Z.db", "doorstep-20291231T000000Z.db.77.partial"} {
		testbed.Must(t, os.WriteFile(filepath.Join(settings.Folder, name), nil, 0o600))
	}
	for range 7 {
		testbed.Must(t, chores.Once(t.Context(), chores.OfBackups(st, settings)))
		now = now.Add(12 * time.Hour)
	}
	entries, err := os.ReadDir(settings.Folder)
	testbed.Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	testbed.Equal(t, "files", names,
		[]string{"doorstep-20300103T000000Z.db", "doorstep-20300104T000000Z.db", "doorstep-20310101T000000Z.db", "doorstep-monday.db"})
}
