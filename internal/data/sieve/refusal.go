package sieve

import "bytes"

// BeyondLines names what the start of a stream is if filtering it line by line, by each line's
// first cell or JSON field, would go wrong. It is "" for a URL list and for JSON Lines.
func BeyondLines(start []byte, isWhole bool) string {
	if compression := CompressionOf(start); compression != Plain {
		return "packed with " + string(compression)
	}
	c, err := open(File{ReaderAt: bytes.NewReader(start), Size: int64(len(start))})
	if err != nil {
		return string(Binary)
	}
	defer c.close()
	if c.format != Table && c.format != JSONLines {
		return string(c.format)
	}
	if c.format == Table && isTable(c.sample, isWhole && c.isWhole) {
		return "a table with a header, or with its addresses in a later column"
	}
	return ""
}

func isTable(sample []byte, isWhole bool) bool {
	f := &filtering{}
	t, _, err := f.tableOf(bytes.TrimPrefix(sample, []byte(byteOrderMark)), isWhole)
	if err != nil {
		return false // each line will be judged or rejected by itself
	}
	return t.width > 1 && (t.columns[0] > 0 || len(t.header) > 0 && t.header[0] != '#')
}
