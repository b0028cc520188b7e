package codegen

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// PackageName returns the name for a package in dir, which need not exist: the one
// that the user's files there have, or else the wanted one, that of the files that
// were generated before, or the folder's own.
func PackageName(dir, wanted string) (string, error) {
	if wanted != "" && (!token.IsIdentifier(wanted) || wanted == "_") {
		return "", fmt.Errorf("%q cannot be the name of a Go package", wanted)
	}
	own := packageOf(dir, func(name string) bool { return !slices.Contains(fileNames, name) })
	if own != "" && wanted != "" && own != wanted {
		return "", fmt.Errorf("%s already holds package %s, and a folder can hold only one", dir, own)
	}
	path, err := filepath.Abs(dir)
	folder := strings.ToLower(strings.Join(words(filepath.Base(path)), ""))
	// A package main that is nothing but generated code would not build.
	if !token.IsIdentifier(folder) || folder == "main" {
		folder = "db" + folder
	}
	return cmp.Or(own, wanted, packageOf(dir, func(name string) bool { return slices.Contains(fileNames, name) }), folder), err
}

// packageOf returns the package of the chosen files in dir, or "".
func packageOf(dir string, chosen func(name string) bool) string {
	context := build.Default
	context.ReadDir = func(dir string) (infos []fs.FileInfo, err error) {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && chosen(entry.Name()) {
				infos = append(infos, info)
			}
		}
		return infos, err
	}
	found, _ := context.ImportDir(dir, 0) // files that do not parse are for the compiler to report
	return found.Name
}

// Write puts the files in dir. If one of their names is taken by anything that was
// not generated, it writes none.
func Write(dir string, files []File) error {
	var changed []File
	for _, f := range files {
		old, err := readGenerated(filepath.Join(dir, f.Name))
		if err != nil {
			return err
		}
		if !bytes.Equal(old, f.Content) {
			changed = append(changed, f)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range changed {
		if err := replace(filepath.Join(dir, f.Name), f.Content); err != nil {
			return err
		}
	}
	return nil
}

// readGenerated returns nil if there is no such file.
func readGenerated(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		content, err := os.ReadFile(path)
		if err != nil || bytes.HasPrefix(bytes.TrimPrefix(content, []byte(diag.ByteOrderMark)), []byte(header)) {
			return content, err
		}
	}
	return nil, fmt.Errorf("%s is not a file that partita gen wrote, so nothing was written: move it, or choose another folder", path)
}

// replace never leaves half a file, which a later run might not know for its own.
func replace(path string, content []byte) error {
	temporary := path + "." + rand.Text()
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
