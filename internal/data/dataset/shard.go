package dataset

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const maxShards = 100_000

// Shard is one machine's share of the files. The zero Shard is all of them.
type Shard struct{ Number, Of int }

// UnmarshalText reads "3/8".
func (s *Shard) UnmarshalText(text []byte) error {
	number, of, _ := strings.Cut(string(text), "/")
	s.Number, _ = strconv.Atoi(number) // 0 is refused below
	s.Of, _ = strconv.Atoi(of)
	if s.Number < 1 || s.Number > s.Of || s.Of > maxShards {
		return fmt.Errorf("%q is not a share such as 3/8; they count from 1, up to %d", text, maxShards)
	}
	return nil
}

func (s Shard) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Number, s.Of)
}

var archiveEndings = regexp.MustCompile(`(?i)(\.(warc|wet|wat|cdxj?))+(\.gz)?$`)

// takeShard deals the files out in the order of their names. A WARC goes with the index, WET and WAT of its name.
func (p *Plan) takeShard() {
	if p.Shard.Of == 0 {
		return
	}
	var own []input
	names, turns := sha256.New(), map[string]int{}
	for _, in := range p.inputs {
		fmt.Fprintf(names, "%q", in.name)
		stem := archiveEndings.ReplaceAllString(in.name, "")
		if _, isDealt := turns[stem]; !isDealt {
			turns[stem] = len(turns)
		}
		if turns[stem]%p.Shard.Of == p.Shard.Number-1 {
			own = append(own, in)
		} else {
			p.others = append(p.others, in)
		}
	}
	p.inputs, p.digest = own, fmt.Sprintf("%x", names.Sum(nil)[:8])
}
