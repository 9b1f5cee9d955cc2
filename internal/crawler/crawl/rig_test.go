package crawl_test

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
)

const day = policy.Day

var staff = audit.By{Actor: "test"}

type rig struct{ *crawltest.Rig }

func newRig(t *testing.T) *rig { return &rig{crawltest.New(t)} }
