package e2e

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const module = "github.com/doorstep-bot/doorstep/"

// A row is some packages of the table in docs/architecture.md. They import only from the rows
// below them, and from one another only if they are peers.
type row struct {
	folders  string
	arePeers bool
}

var rows = []row{
	{`cmd/.*|internal/testbed.*`, true},

	{`handlers(/(owner|tools|staff|api|proxy))?`, false},
	{`handlers/web.*`, true},
	{`templates.*`, true},

	{`internal/(certificate|chores|desk.*|data/.*)`, true},
	{`internal/crawler/(crawl|relay|steering|identity)`, false},
	{`internal/crawler/visit`, false},
	{`internal/crawler/(fetch|extract|lookout)`, false},

	{`store`, false},
	{`store/reports`, false},
	{`store/(casebook|owners)`, false},
	{`store/pages`, false},
	{`store/(frontier|datasets)`, false},
	{`store/(exclusions|accounts|keys|bulklists)`, false},
	{`store/policies`, false},
	{`store/logbook`, false},
	{`store/internal/(sqlite|postgres)`, false},
	{`store/internal/db`, false},

	{`locales|static|migrations`, false},
	{`internal/domain/.*`, true},
	{`internal/process`, false},
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString(text)
}

func rowOf(folder string) int {
	return slices.IndexFunc(rows, func(r row) bool { return matches(r.folders, folder) })
}

var loadPackages = sync.OnceValues(func() ([]*packages.Package, error) {
	const mode = packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode, Dir: ".."}, "./cmd/...", "./handlers/...", "./internal/...", "./store/...",
		"./templates/...", "./locales", "./static", "./migrations")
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
		own := rowOf(folder)
		if own < 0 {
			t.Errorf("%s is in no row", folder)
			continue
		}
		for imported := range p.Imports {
			other, isOurs := strings.CutPrefix(imported, module)
			if isOurs && (rowOf(other) < own || rowOf(other) == own && !rows[own].arePeers) {
				t.Errorf("%s imports %s, which is not below it", folder, other)
			}
			if imported == "database/sql" && !matches(`store/.*|internal/testbed`, folder) {
				t.Errorf("%s has SQL outside the store's subjects", folder)
			}
		}
	}
}

var dialling = regexp.MustCompile(`^(net/http\.(Client|Transport|DefaultClient|DefaultTransport|Get|Head|Post|PostForm)` +
	`|(net|crypto/tls)\.Dial\w*|net/http/httputil\.\w*Proxy|golang.org/x/net/http2\.Transport)$`)

// nameOf is a package-level name with its package's path, however that was imported.
func nameOf(object types.Object) string {
	if object == nil || object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return ""
	}
	return object.Pkg().Path() + "." + object.Name()
}

func TestOnlyTheGateOpensConnections(t *testing.T) {
	// The others call only addresses from the operator's own configuration.
	allowed := []string{
		"internal/crawler/fetch", "internal/certificate", "internal/desk/mail", "internal/desk/webhook", "internal/desk/sso", "cmd/doorstep/doctor",
		"internal/data/follower",
	}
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
			tellsSystemd := folder == "cmd/doorstep/service" && name == "net.Dial"
			if !isRelay && !tellsSystemd && !slices.Contains(allowed, folder) {
				t.Errorf("%s uses %s", p.Fset.Position(use.Pos()), name)
			}
		}
	}
	if found == 0 {
		t.Error("not even the gate's own dialling was found")
	}
}

var (
	namedTable   = regexp.MustCompile(`\b(?:FROM|INTO|UPDATE|JOIN) ([a-z_]+)`)
	writtenTable = regexp.MustCompile(`\b(?:DELETE FROM|INSERT INTO|UPDATE) ([a-z_]+)`)
)

// tablesIn lists the tables that a pattern finds in a package's constant strings, and those that it has pruned.
func tablesIn(p *packages.Package, pattern *regexp.Regexp) []string {
	tables := map[string]bool{}
	for expression, known := range p.TypesInfo.Types {
		if call, isCall := expression.(*ast.CallExpr); isCall && matches(`.*/db\.Expired\w+`, nameOf(typeutil.Callee(p.TypesInfo, call))) {
			tables[constant.StringVal(p.TypesInfo.Types[call.Args[0]].Value)] = true
		}
		// Moving a store to PostgreSQL, and its records to another file, replaces whole tables.
		if known.Value == nil || matches(`.*(postgres/copy|sqlite/records|sqlite/journal_\w+)\.go`, p.Fset.Position(expression.Pos()).Filename) {
			continue
		}
		for _, match := range pattern.FindAllStringSubmatch(known.Value.ExactString(), -1) {
			tables[match[1]] = true
		}
	}
	return slices.Sorted(maps.Keys(tables))
}

func TestEachTableHasOneWritingPackage(t *testing.T) {
	writers := map[string][]string{}
	for folder, p := range ourPackages(t) {
		if matches(`internal/testbed.*`, folder) {
			continue
		}
		for _, table := range tablesIn(p, writtenTable) {
			writers[table] = append(writers[table], folder)
		}
	}
	// Each engine has a search index of its own, under one name.
	delete(writers, "text_index")
	for table, folders := range writers {
		if len(folders) > 1 || !matches(`store/.*`, folders[0]) || folders[0] == "store/reports" {
			t.Errorf("%s is written by %v", table, folders)
		}
	}
	if !testbed.OnPostgres() {
		names := "'" + strings.Join(slices.Collect(maps.Keys(writers)), "', '") + "'"
		testbed.Equal(t, "tables whose writer was not found", testbed.Count(t, testbed.MigratedStoreURL(t), `SELECT count(*) FROM sqlite_schema
			WHERE type = 'table' AND name NOT IN ('goose_db_version', 'sqlite_sequence', `+names+`)`), 0)
	}
}

func TestTheFrontierKeepsToItsOwnTables(t *testing.T) {
	testbed.Equal(t, "tables", tablesIn(ourPackages(t)["store/frontier"], namedTable),
		strings.Fields("addresses control copies errands fetches origins proxy_refusals sites skipped_links urls"))
}

// A failed query leaves its error in the connection. That must not go further than the package that ran it.
func TestNoResultLeavesASubjectWithoutItsError(t *testing.T) {
	for folder, p := range ourPackages(t) {
		if !matches(`store(/[a-z]+)?`, folder) {
			continue
		}
		for name, object := range p.TypesInfo.Defs {
			function, isFunction := object.(*types.Func)
			if !isFunction || !function.Exported() || !strings.Contains(function.Signature().Params().String(), "db.Conn") {
				continue
			}
			if results := function.Signature().Results().String(); !matches(`\(\)|.*error\)`, results) {
				t.Errorf("%s returns %s without an error", p.Fset.Position(name.Pos()), results)
			}
		}
		for use, object := range p.TypesInfo.Uses {
			isOfDB := object.Pkg() != nil && object.Pkg().Path() == module+"store/internal/db"
			if folder == "store" && isOfDB && matches(`Err|Exec|Each|Get|MustGet|Exists|Value|Column|List|Insert`, object.Name()) {
				t.Errorf("%s runs a query outside a subject", p.Fset.Position(use.Pos()))
			}
		}
	}
}
