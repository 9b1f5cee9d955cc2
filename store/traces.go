package store

import "github.com/doorstep-bot/doorstep/store/internal/postgres"

// LeavesTraces is true where erasing is left to the engine, so that deleted text can linger in its files.
func (s *Store) LeavesTraces() bool {
	_, isPostgres := s.db.Engine.(*postgres.Engine)
	return isPostgres
}
