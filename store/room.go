package store

import "github.com/doorstep-bot/doorstep/store/internal/db"

// ErrNoRoom means that what is left of the disk is kept for opt-outs and the like.
var ErrNoRoom = db.ErrNoRoom

// Disk is the space where a store lies.
type Disk = db.Disk

// Disk measures a SQLite store's disk. That of PostgreSQL is never taken to be low.
func (s *Store) Disk() Disk { return s.db.Engine.Disk() }
