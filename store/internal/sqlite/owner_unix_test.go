//go:build unix

package sqlite_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestSideFilesBelongToWhoeverOwnsTheStore(t *testing.T) {
	t.Parallel()
	path, owner := filepath.Join(t.TempDir(), "doorstep.db"), os.Getuid()
	if owner == 0 {
		owner = 12345
	}
	testbed.Must(t, os.WriteFile(path, nil, 0o600))
	testbed.Must(t, os.Chmod(path, 0o660))
	testbed.Must(t, os.Chown(path, owner, -1))
	testbed.Must(t, testbed.OpenStore(t, path, nil).Pages.IndexTexts(t.Context()))
	for _, ending := range []string{"-search", "-upkeep", "-waiting"} {
		var stat syscall.Stat_t
		testbed.Must(t, syscall.Stat(path+ending, &stat))
		testbed.Equal(t, "owner and mode of "+ending, []int{int(stat.Uid), int(stat.Mode & 0o777)}, []int{owner, 0o660})
	}
}
