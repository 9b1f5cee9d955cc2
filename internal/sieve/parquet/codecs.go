package parquet

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	brotlicodec "github.com/parquet-go/parquet-go/compress/brotli"
	gzipcodec "github.com/parquet-go/parquet-go/compress/gzip"
	lz4codec "github.com/parquet-go/parquet-go/compress/lz4"
	snappycodec "github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	zstdcodec "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// codec has an unpacking of its own, which fills exactly the bytes that a page declares.
// The library's would grow without end on a damaged page.
type codec struct {
	compress.Codec
	unpack func(into, packed []byte) (int, error)
}

var codecs = map[format.CompressionCodec]codec{
	format.Uncompressed: {&uncompressed.Codec{}, func(into, packed []byte) (int, error) { return copy(into, packed), nil }},
	format.Snappy:       {&snappycodec.Codec{}, unpackSnappy},
	format.Gzip:         {&gzipcodec.Codec{Level: gzipcodec.DefaultCompression}, unpackGzip},
	format.Brotli:       {&brotlicodec.Codec{Quality: 5}, unpackBrotli},
	format.Zstd:         {&zstdcodec.Codec{}, unpackZstd},
	format.Lz4Raw:       {&lz4codec.Codec{Level: lz4codec.Fastest}, func(into, packed []byte) (int, error) { return lz4.UncompressBlock(packed, into) }},
}

func codecOf(name format.CompressionCodec) (codec, error) {
	found, isKnown := codecs[name]
	if !isKnown {
		return found, fmt.Errorf("its codec %s is not supported; write it again with snappy, gzip, zstd, brotli or LZ4_RAW", name)
	}
	return found, nil
}

func unpackSnappy(into, packed []byte) (int, error) {
	length, err := snappy.DecodedLen(packed)
	if err != nil || length != len(into) {
		return length, err
	}
	_, err = snappy.Decode(into, packed)
	return length, err
}

func unpackGzip(into, packed []byte) (int, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return 0, err
	}
	return io.ReadFull(unpacked, into)
}

func unpackBrotli(into, packed []byte) (int, error) {
	return io.ReadFull(brotli.NewReader(bytes.NewReader(packed)), into)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

func unpackZstd(into, packed []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	unpacked, err := decoder.DecodeAll(packed, into[:0:len(into)])
	return copy(into, unpacked), err
}
