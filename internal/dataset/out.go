package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func (p *Plan) target(name string) string { return filepath.Join(p.Out, filepath.FromSlash(name)) }

// checkOut compares files and not names, so that no link or other spelling gets past it.
func (p *Plan) checkOut() error {
	if p.Out == "" {
		return nil
	}
	if info, err := os.Stat(p.Out); err == nil && !info.IsDir() {
		return fmt.Errorf("--out %s is a file, and must be a folder", p.Out)
	}
	bySize := map[int64][]fs.FileInfo{}
	for _, in := range p.inputs {
		bySize[in.size()] = append(bySize[in.size()], in.info)
	}
	checked := map[string]bool{}
	for _, in := range p.inputs {
		target := p.target(in.name)
		if info, err := os.Stat(target); err == nil && isAmong(info, bySize[info.Size()]) {
			return fmt.Errorf("%s is an input, and would be written over; choose another folder for --out", target)
		}
		if folder := filepath.Dir(target); p.liesInInput(folder, checked) {
			return fmt.Errorf("%s lies in a folder that is being filtered; choose one outside it for --out", folder)
		}
	}
	return nil
}

// liesInInput needs only the nearest folder that exists, since every folder under an input is one too.
func (p *Plan) liesInInput(folder string, checked map[string]bool) bool {
	for ; !checked[folder]; folder = filepath.Dir(folder) {
		checked[folder] = true
		if info, err := os.Stat(folder); err == nil {
			return isAmong(info, p.folders)
		}
	}
	return false
}
