package console

import (
	"fmt"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// qrCode is drawn inside the page, since an image's address would have to hold the key.
type qrCode struct{ viewBox, path string }

func qrCodeOf(text string) (picture qrCode, ok bool) {
	const margin = 4
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return picture, false
	}
	var path strings.Builder
	size := code.Bounds().Dx()
	for y := range size {
		for x := range size {
			if red, _, _, _ := code.At(x, y).RGBA(); red == 0 {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+margin, y+margin)
			}
		}
	}
	return qrCode{viewBox: fmt.Sprintf("0 0 %d %[1]d", size+2*margin), path: path.String()}, true
}
