package tools

import (
	"testing"

	"github.com/doorstep-bot/doorstep/handlers"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

const wantJSON = webtest.WantJSON

type rig struct{ *webtest.Rig }

func newRig(t *testing.T, adjust func(*config.Config)) rig {
	t.Helper()
	r := rig{webtest.New(t, adjust)}
	r.Serve("", handlers.New(r.Front, Routes))
	return r
}
