package theme

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

type colour [3]byte

var (
	black = colour{}
	white = colour{0xff, 0xff, 0xff}
	// The grounds in style.css on which the accent has the least contrast.
	darkestLightGround = colour{0xf1, 0xed, 0xe3}
	lightestDarkGround = colour{0x24, 0x2d, 0x2a}
)

// leastContrast is WCAG's for text, at level AA.
const leastContrast = 4.5

func (c *colour) UnmarshalText(text []byte) error {
	digits := strings.TrimPrefix(string(text), "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	decoded, err := hex.DecodeString(digits)
	if err != nil || len(decoded) != len(c) {
		return fmt.Errorf("%q is not a colour", text)
	}
	*c = colour(decoded)
	return nil
}

func (c colour) String() string { return "#" + hex.EncodeToString(c[:]) }

func (c colour) luminance() (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		level := float64(c[i]) / 255
		if level <= 0.04045 {
			sum += weight * level / 12.92
		} else {
			sum += weight * math.Pow((level+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func contrast(a, b colour) float64 {
	one, other := a.luminance()+0.05, b.luminance()+0.05
	return max(one, other) / min(one, other)
}

// readableOn mixes in just enough black or white for links in the colour to be read on a ground.
func (c colour) readableOn(ground, toward colour) colour {
	mixed := c
	for percent := 1; contrast(mixed, ground) < leastContrast; percent++ {
		for i := range mixed {
			mixed[i] = byte(int(c[i]) + (int(toward[i])-int(c[i]))*percent/100)
		}
	}
	return mixed
}
