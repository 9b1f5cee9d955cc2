//go:build slow

package store_test

import "testing"

func TestDeletedTextLeavesNoTraceInAnyLayoutOfTheFile(t *testing.T) {
	for layout, size := range map[string]struct{ pages, rounds int }{
		`page_size = 4096`:                                   {600, 5},
		`page_size = 65536`:                                  {300, 4},
		`page_size = 512; PRAGMA auto_vacuum = FULL`:         {300, 4},
		`page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL`: {300, 4},
	} {
		t.Run(layout, func(t *testing.T) { takeDownInLayout(t, layout, size.pages, size.rounds) })
	}
}
