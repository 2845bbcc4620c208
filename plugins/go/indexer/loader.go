package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A loader parses and checks each package once, when it is first needed.
type loader struct {
	plan  plan
	texts []byte
	files *token.FileSet
	// Each holds a function that gives the value and computes it only once.
	parsed, planned, standard sync.Map
	// declared has the descriptors of each *token.File, by the positions of their names.
	declared sync.Map
}

type source struct {
	syntax *ast.File
	// qualifiers are the names that stand before a dot.
	qualifiers map[string]bool
	mistake    string
	// isWhole says that it is no outline.
	isWhole bool
}

func newLoader(work plan, texts []byte) *loader {
	return &loader{plan: work, texts: texts, files: token.NewFileSet()}
}

func once[T any](values *sync.Map, key any, compute func() T) T {
	value, _ := values.LoadOrStore(key, sync.OnceValue(compute))
	get, _ := value.(func() T)
	return get()
}

// parse gives a tree even if the text has mistakes.
func (l *loader) parse(text []byte) *source {
	syntax, err := parser.ParseFile(l.files, "", text, parser.SkipObjectResolution|parser.AllErrors)
	parsed := &source{syntax: syntax, qualifiers: map[string]bool{}}
	// The parser's own message may quote a string.
	var mistakes scanner.ErrorList
	if errors.As(err, &mistakes) {
		parsed.mistake = fmt.Sprintf("it has a syntax error on line %d", 1+bytes.Count(text[:mistakes[0].Pos.Offset], []byte("\n")))
	}
	ast.Inspect(syntax, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if qualifier, ok := selector.X.(*ast.Ident); ok {
				parsed.qualifiers[qualifier.Name] = true
			}
		}
		return true
	})
	if file := l.files.File(syntax.Package); file != nil {
		l.declared.Store(file, declarations(syntax))
	}
	return parsed
}

func (l *loader) parseWhole(file plannedFile) *source {
	parsed := l.parse(l.texts[file.Text[0]:file.Text[1]])
	parsed.isWhole = true
	return parsed
}

// checkPlanned takes the files at some places as they are in whole, and all others as outlines.
func (l *loader) checkPlanned(planned plannedPackage, whole map[int]*source, info *types.Info) *types.Package {
	sources := make([]*source, len(planned.Files))
	for place, file := range planned.Files {
		if sources[place] = whole[place]; sources[place] == nil {
			parse := func() *source { return l.parse(l.texts[file.Outline[0]:file.Outline[1]]) }
			sources[place] = once(&l.parsed, file.Outline, parse)
		}
	}
	find := func(imported string) importable {
		place, isPlanned := planned.Imports[imported]
		switch {
		case !isPlanned:
			return l.outside(imported)
		case place < 0:
			return empty(unknownNamespace, imported)
		}
		other := l.plan.Packages[place]
		check := func() *types.Package { return l.checkPlanned(other, nil, nil) }
		return importable{other.Name, func() *types.Package { return once(&l.planned, place, check) }}
	}
	return l.check(types.NewPackage(planned.Namespace, planned.Name), sources, find, info)
}

// An importable is a package whose name is known before it is loaded.
type importable struct {
	name string
	load func() *types.Package
}

// check goes on after any error. Without info, it leaves out the bodies of functions.
func (l *loader) check(checked *types.Package, sources []*source, find func(string) importable, info *types.Info) *types.Package {
	needed := importer{}
	var trees []*ast.File
	for _, source := range sources {
		trees = append(trees, source.syntax)
		for _, spec := range source.syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			found := find(imported)
			name := found.name
			if spec.Name != nil {
				name = spec.Name.Name
			}
			// Most imports serve only the bodies of functions, and are not loaded for a file without those.
			if source.isWhole || name == "." || source.qualifiers[name] {
				needed[imported] = found.load()
			} else if needed[imported] == nil {
				needed[imported] = types.NewPackage(unknownNamespace, found.name)
				needed[imported].MarkComplete()
			}
		}
	}
	config := types.Config{
		Importer:                 needed,
		IgnoreFuncBodies:         info == nil,
		FakeImportC:              true,
		DisableUnusedImportCheck: true,
		Sizes:                    types.SizesFor("gc", standardArchitecture),
		Error:                    func(error) {},
	}
	_ = types.NewChecker(&config, l.files, checked, info).Files(trees)
	return checked
}

type importer map[string]*types.Package

func (packages importer) Import(imported string) (*types.Package, error) {
	if found := packages[imported]; found != nil {
		return found, nil
	}
	return nil, errors.New("no such package")
}

// empty stands for a package whose files are not at hand.
func empty(namespace, imported string) importable {
	name := likelyName(imported)
	return importable{name, func() *types.Package {
		stub := types.NewPackage(namespace, name)
		stub.MarkComplete()
		return stub
	}}
}

var majorVersion = regexp.MustCompile(`[/.]v[0-9]+$`)

// likelyName is "yaml" for "gopkg.in/yaml.v3" and "toml" for "github.com/a/go-toml/v2".
func likelyName(imported string) string {
	name := strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(imported, "")), "go-")
	if end := strings.IndexAny(name, "-."); end > 0 {
		return name[:end]
	}
	return name
}
