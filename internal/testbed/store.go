package testbed

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/store"
)

// PostgresVariable names a database in which tests make a schema each. Unset,
// they use SQLite.
const PostgresVariable = "TEST_POSTGRES"

// OnPostgres reports which engine the tests are running on.
func OnPostgres() bool { return os.Getenv(PostgresVariable) != "" }

// StoreURL returns the address of a new, empty store.
func StoreURL(t testing.TB) string {
	t.Helper()
	if !OnPostgres() {
		return filepath.Join(t.TempDir(), "doorstep.db")
	}
	server, schema := os.Getenv(PostgresVariable), "test_"+strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	address, err := url.Parse(server)
	Must(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// OpenStore opens a store until the test ends.
func OpenStore(t testing.TB, address string, clock store.Clock) *store.Store {
	t.Helper()
	opened, err := store.Open(t.Context(), address, clock)
	Must(t, err)
	t.Cleanup(func() { Must(t, opened.Close()) })
	return opened
}

// Raw connects to a store behind the product's back, to break or inspect it.
func Raw(t testing.TB, address string) *sql.DB {
	t.Helper()
	driver := "pgx"
	if !store.IsPostgres(address) {
		driver, address = "sqlite", address+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, address)
	Must(t, err)
	return db
}

// Exec runs one statement behind the product's back.
func Exec(t testing.TB, address, statement string) {
	t.Helper()
	db := Raw(t, address)
	defer db.Close()
	_, err := db.Exec(statement)
	Must(t, err)
}

// Count runs a query for one number.
func Count(t testing.TB, address, query string) (count int) {
	t.Helper()
	db := Raw(t, address)
	defer db.Close()
	Must(t, db.QueryRow(query).Scan(&count))
	return count
}
