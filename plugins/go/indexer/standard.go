package main

import (
	"bytes"
	"go/build"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// The standard library is read for one platform, so that the index is the same on all.
const (
	standardSystem       = "linux"
	standardArchitecture = "amd64"
)

// outside finds a package that is not the repository's: one of the standard library, or else a dependency.
func (l *loader) outside(imported string) importable {
	first, _, _ := strings.Cut(imported, "/")
	if strings.Contains(first, ".") || !filepath.IsLocal(imported) {
		return empty(outsideNamespace(imported, imported), imported)
	}
	return l.inStandardLibrary(imported)
}

func (l *loader) inStandardLibrary(imported string) importable {
	if imported == "unsafe" {
		return importable{imported, func() *types.Package { return types.Unsafe }}
	}
	name := likelyName(imported)
	check := func() *types.Package {
		checked := types.NewPackage(outsideNamespace("std", imported), name)
		return l.check(checked, l.standardSources(imported), l.inStandardLibrary, nil)
	}
	return importable{name, func() *types.Package { return once(&l.standard, imported, check) }}
}

// standardSources gives none for a package that this version of Go lacks.
func (l *loader) standardSources(imported string) []*source {
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled = standardSystem, standardArchitecture, false
	folder := filepath.Join(context.GOROOT, "src", imported)
	if strings.HasPrefix(imported, "golang.org/") {
		folder = filepath.Join(context.GOROOT, "src", "vendor", imported)
	}
	entries, _ := os.ReadDir(folder)
	var sources []*source
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		if isBuilt, _ := context.MatchFile(folder, name); !isBuilt {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		parsed := l.parse(withoutBodies(text))
		if parsed.mistake != "" {
			parsed = l.parse(text)
		}
		sources = append(sources, parsed)
	}
	return sources
}

// withoutBodies cuts the functions' bodies out of formatted code, which is several times faster than parsing them.
// A raw string can mislead it, and the result then has a syntax error.
func withoutBodies(text []byte) []byte {
	kept := make([]byte, 0, len(text)/2)
	isInBody := false
	for len(text) > 0 {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		if isInBody && !bytes.HasPrefix(line, []byte("}")) {
			continue
		}
		isInBody = bytes.HasPrefix(line, []byte("func ")) && bytes.HasSuffix(line, []byte(" {")) &&
			!bytes.HasSuffix(line, []byte("struct {")) && !bytes.HasSuffix(line, []byte("interface {"))
		kept = append(append(kept, line...), '\n')
	}
	return kept
}
