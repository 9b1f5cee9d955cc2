package extract

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
)

// IsGzip looks at the start of a stream.
func IsGzip(stream *bufio.Reader) bool {
	start, _ := stream.Peek(2) // a fault comes again at the next read
	return string(start) == "\x1f\x8b"
}

// Gunzip unpacks a stream if it is gzip. Like a browser, it ignores what follows the last member.
func Gunzip(stream io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(stream)
	if !IsGzip(buffered) {
		return buffered, nil
	}
	member, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return &gzipMembers{packed: buffered, member: member}, nil
}

type gzipMembers struct {
	packed *bufio.Reader
	member *gzip.Reader
}

func (g *gzipMembers) Read(into []byte) (int, error) {
	for {
		read, err := g.member.Read(into)
		if !errors.Is(err, io.EOF) || !IsGzip(g.packed) {
			return read, err
		}
		err = g.member.Reset(g.packed)
		g.member.Multistream(false)
		if read > 0 || err != nil {
			return read, err
		}
	}
}
