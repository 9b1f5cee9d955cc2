package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

func (p *Plan) target(name string) string { return filepath.Join(p.Out, filepath.FromSlash(name)) }

// Inputs names the files that the job reads, in all its shards.
func (p *Plan) Inputs() (names []string) {
	for _, in := range slices.Concat(p.inputs, p.others) {
		names = append(names, in.source)
	}
	return names
}

// Outputs names the files that the job writes, in all its shards, apart from those in its workspace.
func (p *Plan) Outputs() []string {
	if p.DryRun {
		return nil
	}
	names := []string{p.ReceiptPath()}
	if p.ReceiptFile != "" {
		names = append(names, p.ReceiptFile+partSuffix)
	}
	for _, in := range slices.Concat(p.inputs, p.others) {
		names = append(names, p.target(in.name))
	}
	return names
}

// checkOut compares folders and not names, so that no link or other spelling gets past it.
func (p *Plan) checkOut() error {
	if info, err := os.Stat(p.Out); err == nil && !info.IsDir() {
		return fmt.Errorf("--out %s is a file, and must be a folder", p.Out)
	}
	checked := map[string]bool{}
	for _, target := range p.Outputs() {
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
