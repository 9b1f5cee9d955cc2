package store

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// UploadLife is how long a previewed list waits to be imported.
const UploadLife = time.Hour

// SaveUpload keeps a file where any server can find it again.
func (s *Store) SaveUpload(ctx context.Context, data []byte) (secret.Token, error) {
	token, part := secret.New(), 0
	for chunk := range slices.Chunk(data, 256<<10) {
		if _, err := s.exec(ctx, "saving an upload", db.Background, `INSERT INTO uploads (hash, part, at, data) VALUES ($1, $2, $3, $4)`, token.Hash(), part, s.Now(), chunk); err != nil {
			return "", err
		}
		part++
	}
	return token, nil
}

// Upload returns a saved file, or ErrNotFound once its first part has expired.
func (s *Store) Upload(ctx context.Context, token secret.Token) (io.Reader, error) {
	c := s.readInBulk(ctx, "reading an upload")
	var parts []io.Reader
	for data := []byte(nil); c.Get(db.Fields{&data}, `SELECT data FROM uploads WHERE hash = $1 AND part = $2`, token.Hash(), len(parts)); {
		parts = append(parts, bytes.NewReader(data))
	}
	if c.Err == nil && len(parts) == 0 {
		return nil, ErrNotFound
	}
	return io.MultiReader(parts...), c.Err
}
