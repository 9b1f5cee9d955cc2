package site

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var writeHosts = flag.Bool("write-hosts", false, "write shared_hosts.txt")

// suffixRules reads the rules from the library's own test, which is generated with its table.
func suffixRules(t *testing.T) (rules []string) {
	t.Helper()
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "golang.org/x/net/publicsuffix").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "table_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(source), "var rules = ")
	list, _, _ = strings.Cut(list, "}")
	for _, match := range regexp.MustCompile(`\t"([^"!]+)",`).FindAllStringSubmatch(list, -1) {
		rules = append(rules, match[1])
	}
	return rules
}

func TestSharedHostsFollowTheSuffixList(t *testing.T) {
	var hosts []string
	for _, rule := range suffixRules(t) {
		for _, above, found := strings.Cut(rule, "."); found; _, above, found = strings.Cut(above, ".") {
			if !isPublicSuffix(above) {
				hosts = append(hosts, above)
			}
		}
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	if *writeHosts {
		if err := os.WriteFile("shared_hosts.txt", []byte(strings.Join(hosts, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	if !slices.Equal(hosts, sharedHosts) {
		t.Error("shared_hosts.txt is stale; run go test ./internal/domain/site -run SharedHosts -write-hosts")
	}
}

func TestHasTenants(t *testing.T) {
	for name, want := range map[Site]bool{
		"amazonaws.com": true, "compute.amazonaws.com": true, "fastly.net": true,
		"docs.amazonaws.com": false, "example.com": false, "someone.github.io": false,
	} {
		if name.HasTenants() != want {
			t.Errorf("%s has tenants: %v, want %v", name, !want, want)
		}
	}
}
