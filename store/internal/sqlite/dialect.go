package sqlite

import (
	"encoding/json"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Dialect is SQLite's spelling.
var Dialect = &db.Dialect{
	Name: "sqlite",
	Macros: map[string]string{
		"id":          "INTEGER PRIMARY KEY",
		"key":         "TEXT",
		"blob":        "BLOB",
		"clustered":   "WITHOUT ROWID",
		"texts":       "IN (SELECT value FROM json_each($N))",
		"ids":         "IN (SELECT value FROM json_each($N))",
		"each_text":   "(SELECT value FROM json_each($N))",
		"greatest":    "max",
		"least":       "min",
		"position":    "instr",
		"like":        "LIKE",
		"lock":        "",
		"skip_locked": "",
	},
	Placeholder: func(int) string { return "?" },
	Texts:       func(list db.TextList) any { return jsonArray(list) },
	IDs:         func(list db.IDList) any { return jsonArray(list) },
}

func jsonArray[T string | int64](list []T) string {
	if len(list) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(list) // cannot fail for these types
	return string(text)
}
