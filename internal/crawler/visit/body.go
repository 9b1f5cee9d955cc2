package visit

import (
	"bytes"
	"context"
	"io"
)

// readUpTo keeps the start of a body, whatever it is.
func (v *Visit) readUpTo(limit int64) func(context.Context, *Answer, io.Reader) error {
	return func(ctx context.Context, a *Answer, encoded io.Reader) error {
		decoded, err := v.Decode(ctx, a, encoded, limit)
		if err != nil || a.Undecodable {
			return err
		}
		_, err = v.ReadBody(ctx, a, WithoutStrayGzip(a, decoded, limit), limit)
		return err
	}
}

// ReadBody reads up to limit bytes into the answer, and returns what it read past them.
// A large body waits for memory, which is held until the next commit.
func (v *Visit) ReadBody(ctx context.Context, a *Answer, decoded io.Reader, limit int64) (surplus []byte, err error) {
	free := min(limit, freeBodyBytes)
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(a.Length, 0), free)+bytes.MinRead))
	read, fault := buffer.ReadFrom(io.LimitReader(decoded, free+1))
	if fault == nil && read > free && limit > free {
		if err := v.reserved.body.take(ctx, limit); err != nil {
			return nil, err
		}
		_, fault = buffer.ReadFrom(io.LimitReader(decoded, limit-free))
	}
	// A wrong length or checksum, or a missing last chunk, does no harm to what plainly came whole.
	a.IsWhole = fault == nil && a.wasPacked || fault != nil && endsPage(buffer.Bytes())
	a.Undecodable = a.Undecodable || fault != nil && !a.IsWhole
	if !a.Undecodable {
		a.Body = buffer.Next(int(limit))
		a.Truncated = buffer.Len() > 0
	}
	return buffer.Bytes(), nil
}

func endsPage(body []byte) bool {
	const lastTag = "</html>"
	body = bytes.TrimSpace(body)
	return bytes.EqualFold(body[max(0, len(body)-len(lastTag)):], []byte(lastTag))
}
