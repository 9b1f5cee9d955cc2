// Package migrations embeds the store's schema.
//
// NNN_name.sql runs on both engines, followed by NNN_name.sqlite.sql or
// NNN_name.postgres.sql where one exists. The store replaces {id}, {key},
// {blob} and {clustered} with each engine's spelling. A released file is never
// edited.
package migrations

import "embed"

// Files holds the SQL.
//
//go:embed *.sql
var Files embed.FS
