package main

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/store"
)

// checkOutputs refuses files that would take the place of the store, the configuration, an input or one another.
// A command calls it before it writes anything, once the configuration is loaded.
func (e *environment) checkOutputs(outputs, inputs []string) error {
	kept := keptFiles{byPath: map[string]string{}, bySize: map[int64][]keptFile{}}
	kept.add("an input", inputs...)
	kept.reserve("the configuration", cmp.Or(e.configFile, config.DefaultFile))
	kept.reserve("a file of the store", store.OwnFiles(e.config.Store.URL)...)
	if e.config.Backup.Folder != "" {
		kept.reserve("the journal", e.config.Backup.Journal())
	}

	written := map[string]bool{}
	for _, name := range outputs {
		path := realPath(name)
		if role := kept.roleOf(path); role != "" {
			return usageErrorf("%s would take the place of %s; write somewhere else", name, role)
		}
		if written[path] {
			return usageErrorf("%s would take the place of another output; write somewhere else", name)
		}
		written[path] = true
	}
	for path := range written {
		for _, folder := range foldersAbove(path) {
			if written[folder] {
				return usageErrorf("%s would take the place of the folder of another output; write somewhere else", folder)
			}
		}
	}
	return nil
}

// keptFiles are those that no output may replace, each with its role in words.
type keptFiles struct {
	// byPath is in lower case, since some file systems ignore case.
	byPath map[string]string
	// bySize leaves few files to compare among a million.
	bySize map[int64][]keptFile
	// growing files may have another size by the time that they are compared.
	growing []keptFile
}

type keptFile struct {
	info fs.FileInfo
	role string
}

func (k *keptFiles) add(role string, names ...string) {
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			k.bySize[info.Size()] = append(k.bySize[info.Size()], keptFile{info, role})
		}
	}
}

// reserve also keeps the names of files that do not exist yet.
func (k *keptFiles) reserve(role string, names ...string) {
	for _, name := range names {
		k.byPath[strings.ToLower(realPath(name))] = role
		if info, err := os.Stat(name); err == nil {
			k.growing = append(k.growing, keptFile{info, role})
		}
	}
}

// roleOf is empty for a path that is free. It compares files as well as names, to see through hard links.
func (k *keptFiles) roleOf(path string) string {
	for _, name := range append(foldersAbove(path), path) {
		if role := k.byPath[strings.ToLower(name)]; role != "" {
			return role
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return cmp.Or(roleAmong(k.growing, info), roleAmong(k.bySize[info.Size()], info))
}

func roleAmong(files []keptFile, info fs.FileInfo) string {
	for _, file := range files {
		if os.SameFile(file.info, info) {
			return file.role
		}
	}
	return ""
}

func foldersAbove(path string) (folders []string) {
	for filepath.Dir(path) != path {
		path = filepath.Dir(path)
		folders = append(folders, path)
	}
	return folders
}

// realPath is where a name leads, also if nothing is there yet.
func realPath(name string) string {
	const mostLinks = 40
	workingFolder, _ := os.Getwd() // without one, no relative name can be written
	walk := linkWalk{linksLeft: mostLinks}
	return walk.follow(workingFolder, name)
}

// linkWalk counts links, which may form a loop.
type linkWalk struct{ linksLeft int }

// follow never cleans a path before its links are followed, since "link/.." is not the link's own folder.
func (w *linkWalk) follow(from, name string) string {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(name) {
		name = from + separator + name
	}
	if path, err := filepath.EvalSymlinks(name); err == nil {
		return path
	}
	folder, base := filepath.Split(strings.TrimRight(filepath.FromSlash(name), separator))
	if base == "" {
		return name // a drive that is not there
	}
	folder = w.follow(from, folder)
	path := filepath.Join(folder, base)
	target, err := os.Readlink(path)
	if err != nil || w.linksLeft == 0 {
		return path
	}
	w.linksLeft--
	return w.follow(folder, target)
}
