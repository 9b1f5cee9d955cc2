package parquet

import (
	"bytes"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	brotlicodec "github.com/parquet-go/parquet-go/compress/brotli"
	gzipcodec "github.com/parquet-go/parquet-go/compress/gzip"
	lz4codec "github.com/parquet-go/parquet-go/compress/lz4"
	zstdcodec "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// codec has an unpacking of its own, which fills exactly the bytes that a page declares.
// The library's would grow without end on a damaged page.
type codec struct {
	pack   func(into, plain []byte) ([]byte, error)
	unpack func(into, packed []byte) (int, error)
}

var codecs = map[format.CompressionCodec]codec{
	format.Uncompressed: {packNothing, unpackNothing},
	format.Snappy:       {packSnappy, unpackSnappy},
	format.Gzip:         {(&gzipcodec.Codec{Level: gzipcodec.DefaultCompression}).Encode, unpackGzip},
	format.Brotli:       {(&brotlicodec.Codec{Quality: 5}).Encode, unpackBrotli},
	format.Zstd:         {(&zstdcodec.Codec{}).Encode, unpackZstd},
	format.Lz4Raw:       {(&lz4codec.Codec{Level: lz4codec.Fastest}).Encode, unpackLZ4},
}

func packNothing(_, plain []byte) ([]byte, error) { return plain, nil }

func unpackNothing(into, packed []byte) (int, error) { return copy(into, packed), nil }

func unpackLZ4(into, packed []byte) (int, error) { return lz4.UncompressBlock(packed, into) }

// packSnappy tries as hard as other writers do. The package snappy tries harder, and takes twice as long.
func packSnappy(into, plain []byte) ([]byte, error) { return s2.EncodeSnappy(into, plain), nil }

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
