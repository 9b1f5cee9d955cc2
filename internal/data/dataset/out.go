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
	inputs, checked := fileSet{}, map[string]bool{}
	targets, receipt := []string{p.ReceiptPath()}, absolute(p.ReceiptPath())
	for _, in := range p.inputs {
		if in.fault == nil {
			inputs.add(in.info)
		}
		if absolute(p.target(in.name)) == receipt {
			return fmt.Errorf("the receipt and the copy of %s would be one file", in.source)
		}
		targets = append(targets, p.target(in.name))
	}
	for _, target := range targets {
		if info, err := os.Stat(target); err == nil && inputs.has(info) {
			return fmt.Errorf("%s is an input, and would be written over; choose another folder for --out", target)
		}
	}
	for _, target := range targets {
		if folder := filepath.Dir(target); p.liesInInput(folder, checked) {
			return fmt.Errorf("%s lies in a folder that is being filtered; choose one outside it for --out", folder)
		}
	}
	return nil
}

// fileSet sorts files by their stamps, so that few have to be compared.
type fileSet map[stamp][]fs.FileInfo

func (s fileSet) add(info fs.FileInfo) { s[stampOf(info)] = append(s[stampOf(info)], info) }

func (s fileSet) has(info fs.FileInfo) bool { return isAmong(info, s[stampOf(info)]) }

// liesInInput needs only the nearest folder that exists, since every folder under an input is one too.
func (p *Plan) liesInInput(folder string, checked map[string]bool) bool {
	for ; !checked[folder]; folder = filepath.Dir(folder) {
		checked[folder] = true
		if info, err := os.Stat(folder); err == nil {
			return p.folders.has(info)
		}
	}
	return false
}
