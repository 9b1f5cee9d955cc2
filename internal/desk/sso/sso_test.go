package sso

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestGroupsAreReadFromPlainNestedAndDottedClaims(t *testing.T) {
	var said claims
	testbed.Must(t, json.Unmarshal([]byte(`{"groups": "one", "realm_access": {"roles": ["a", "b"]}, "https://x.example/roles": ["c"], "age": 3}`), &said))
	for name, want := range map[string]string{"groups": "one", "realm_access.roles": "a b", "https://x.example/roles": "c", "age.years": "", "none": ""} {
		testbed.Equal(t, name, strings.Join(said.texts(name), " "), want)
	}
}
