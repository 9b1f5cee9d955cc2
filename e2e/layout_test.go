package e2e

import (
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const module = "github.com/doorstep-bot/doorstep/"

// layers is the table in docs/architecture.md, top first. A package that it
// does not name is pure logic, in the bottom layer.
var layers = []string{
	`cmd/.*|internal/testbed.*`,
	`handlers.*`,
	`templates.*`,
	`internal/(crawler|desk|data|chores).*`,
	`store`,
	`store/internal/(sqlite|postgres)`,
	`store/internal/db`,
	`.*`,
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString(text)
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(pattern string) bool { return matches(pattern, folder) })
}

var loadPackages = sync.OnceValues(func() ([]*packages.Package, error) {
	const mode = packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode, Dir: ".."}, "./...")
})

// ourPackages returns the module's packages by their folders, without tests.
func ourPackages(t *testing.T) map[string]*packages.Package {
	t.Helper()
	t.Parallel()
	loaded, err := loadPackages()
	testbed.Must(t, err)
	byFolder := map[string]*packages.Package{}
	for _, p := range loaded {
		testbed.Equal(t, "errors in "+p.PkgPath, p.Errors, nil)
		byFolder[strings.TrimPrefix(p.PkgPath, module)] = p
	}
	return byFolder
}

func TestImportsPointDown(t *testing.T) {
	for folder, p := range ourPackages(t) {
		for imported := range p.Imports {
			if own, ours := strings.CutPrefix(imported, module); ours && layerOf(own) < layerOf(folder) {
				t.Errorf("%s imports %s, which is above it", folder, own)
			}
			if imported == "database/sql" && !matches(`store.*|internal/testbed`, folder) {
				t.Errorf("%s has SQL outside the store", folder)
			}
		}
	}
}

var dialling = regexp.MustCompile(`^(net/http\.(Client|Transport|DefaultClient|DefaultTransport|Get|Head|Post|PostForm)` +
	`|(net|crypto/tls)\.Dial\w*|net/http/httputil\.\w*Proxy|golang.org/x/net/http2\.Transport)$`)

// nameOf is a package-level name with its package's path, however that was imported.
func nameOf(object types.Object) string {
	if object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return ""
	}
	return object.Pkg().Path() + "." + object.Name()
}

func TestOnlyTheGateOpensConnections(t *testing.T) {
	// The webhook, single sign-on and doctor call only addresses from the operator's own configuration.
	allowed := []string{"internal/crawler/fetch", "internal/desk/webhook", "internal/desk/sso", "cmd/doorstep/doctor"}
	found := 0
	for folder, p := range ourPackages(t) {
		for use, object := range p.TypesInfo.Uses {
			name := nameOf(object)
			if !dialling.MatchString(name) {
				continue
			}
			found++
			// The proxy's relay is given the gate as its transport.
			isRelay := folder == "handlers/proxy" && name == "net/http/httputil.ReverseProxy"
			if !isRelay && !slices.Contains(allowed, folder) {
				t.Errorf("%s uses %s", p.Fset.Position(use.Pos()), name)
			}
		}
	}
	if found == 0 {
		t.Error("not even the gate's own dialling was found")
	}
}

var tableInSQL = regexp.MustCompile(`\b(?:FROM|INTO|UPDATE|JOIN) ([a-z_]+)`)

func TestTheFrontierKeepsToItsOwnTables(t *testing.T) {
	store, tables := ourPackages(t)["store"], map[string]bool{}
	for expression, known := range store.TypesInfo.Types {
		file := filepath.Base(store.Fset.Position(expression.Pos()).Filename)
		if known.Value == nil || !strings.HasPrefix(file, "frontier") {
			continue
		}
		for _, match := range tableInSQL.FindAllStringSubmatch(known.Value.ExactString(), -1) {
			tables[match[1]] = true
		}
	}
	testbed.Equal(t, "tables", slices.Sorted(maps.Keys(tables)), strings.Fields("addresses control errands fetches origins sites skipped_links urls"))
}
