package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/shareddata"
)

const module = "github.com/doorstep-bot/doorstep/"

// layers is the table in docs/architecture.md, top first. A package that it
// does not name is pure logic, in the bottom layer.
var layers = []string{
	`cmd/.*|internal/(testbed|webtest)`,
	`internal/(demo|doctor|terminal|metrics)`,
	`handlers.*`,
	`internal/web`,
	`templates.*`,
	`internal/(crawl|lists|archive|webhook)`,
	`internal/fetch`,
	`store`,
	`.*`,
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(pattern string) bool { return regexp.MustCompile("^(" + pattern + ")$").MatchString(folder) })
}

// eachSource visits the Go files of the main module: its tests, or the rest.
func eachSource(t *testing.T, tests bool, visit func(name string, source []byte)) {
	t.Helper()
	root := os.DirFS("..")
	testbed.Must(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") != tests || strings.HasPrefix(name, "bench/") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		visit(name, source)
		return err
	}))
}

func parse(t *testing.T, name string, source []byte) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, source, 0)
	testbed.Must(t, err)
	return file
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, false, func(name string, source []byte) {
		folder := path.Dir(name)
		for _, spec := range parse(t, name, source).Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if own, ours := strings.CutPrefix(imported, module); ours && layerOf(own) < layerOf(folder) {
				t.Errorf("%s imports %s, which is above it", name, own)
			}
			if imported == "database/sql" && folder != "store" && folder != "internal/testbed" {
				t.Errorf("%s has SQL outside the store", name)
			}
		}
	})
}

func TestOnlyTheGateOpensConnections(t *testing.T) {
	dialling := regexp.MustCompile(`^(http\.(Client|Transport|DefaultClient|DefaultTransport|Get|Head|Post|PostForm)|(net|tls)\.Dial\w*|httputil\.\w*Proxy|http2\.Transport)$`)
	// The webhook and doctor call only addresses from the operator's own configuration.
	allowed := []string{"internal/fetch", "internal/webhook", "internal/doctor"}
	found := 0
	eachSource(t, false, func(name string, source []byte) {
		for node := range ast.Preorder(parse(t, name, source)) {
			selector, _ := node.(*ast.SelectorExpr)
			if selector == nil {
				continue
			}
			if from, ok := selector.X.(*ast.Ident); ok && dialling.MatchString(from.Name+"."+selector.Sel.Name) {
				// The proxy's relay is given the gate as its transport.
				relay := name == "handlers/proxy/proxy.go" && selector.Sel.Name == "ReverseProxy"
				if found++; !relay && !slices.Contains(allowed, path.Dir(name)) {
					t.Errorf("%s uses %s.%s", name, from.Name, selector.Sel.Name)
				}
			}
		}
	})
	if found == 0 {
		t.Error("not even the gate's own dialling was found")
	}
}

func TestEveryFieldFaultIsNamedByATest(t *testing.T) {
	var tests strings.Builder
	eachSource(t, true, func(_ string, source []byte) { tests.Write(source) })
	for _, heading := range regexp.MustCompile(`(?m)^## (\S+)`).FindAllSubmatch(shareddata.Read(t, "field-faults.md"), -1) {
		if !strings.Contains(tests.String(), string(heading[1])) {
			t.Errorf("no test names the fault %s", heading[1])
		}
	}
}
