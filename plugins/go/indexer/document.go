package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A document is all that is found in one file.
type document struct {
	Task    int      `json:"task"`
	Symbols []symbol `json:"symbols,omitempty"`
	// Names has seven numbers for each name: its symbol's place or -1, its role, 1 if it is a member, the bytes at which it
	// starts and ends, and for a definition those of all of it.
	Names      []int       `json:"names,omitempty"`
	MethodSets []methodSet `json:"methodSets,omitempty"`
	Mistake    string      `json:"mistake,omitempty"`
	// Failure is set in place of all that if the type checker fails.
	Failure string `json:"failure,omitempty"`
}

type symbol struct {
	// Name is empty for a local symbol.
	Name string `json:"name"`
	Kind string `json:"kind"`
}

type role int

const (
	roleRead role = iota
	roleDefinition
	roleCall
	roleWrite
	roleType
	roleImport
	roleOther
)

const unresolved = -1

// documents gives one for each task of a package.
func (l *loader) documents(planned plannedPackage) []*document {
	var documents []*document
	sound := map[int]*source{}
	for place, file := range planned.Files {
		if file.Task == nil {
			continue
		}
		// A syntax error may hide declarations that the outline has. No other file's result may depend on that.
		if parsed := l.parseWhole(file); parsed.mistake == "" {
			sound[place] = parsed
		} else {
			documents = append(documents, l.readTogether(planned, map[int]*source{place: parsed})...)
		}
	}
	return append(documents, l.readTogether(planned, sound)...)
}

func (l *loader) readTogether(planned plannedPackage, whole map[int]*source) (documents []*document) {
	defer func() {
		if recover() == nil {
			return
		}
		documents = nil
		for place := range whole {
			documents = append(documents, &document{Task: *planned.Files[place].Task, Failure: "the type checker failed on its package"})
		}
	}()
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{}}
	l.checkPlanned(planned, whole, info)
	for place, source := range whole {
		syntax := source.syntax
		reader := &reader{
			loader:   l,
			info:     info,
			file:     l.files.File(syntax.Package),
			document: &document{Task: *planned.Files[place].Task, Mistake: source.mistake},
			places:   map[token.Pos]int{},
			globals:  map[string]int{},
			uses:     map[*ast.Ident]use{},
			seenSets: map[types.Type]bool{},
		}
		for _, top := range syntax.Decls {
			ast.Inspect(top, reader.visit)
		}
		documents = append(documents, reader.document)
	}
	return documents
}

type reader struct {
	loader   *loader
	info     *types.Info
	file     *token.File
	document *document
	// places has the symbols by where they are declared, and globals by their names.
	places  map[token.Pos]int
	globals map[string]int
	// uses has what the nodes above a name say about it, until that name is visited.
	uses     map[*ast.Ident]use
	seenSets map[types.Type]bool
}

type use struct {
	role role
	// qualifier is what stands before its dot.
	qualifier ast.Expr
	extent    ast.Node
}

func (r *reader) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.ImportSpec:
		r.addImport(node)
		return false
	case *ast.FuncDecl:
		r.uses[node.Name] = use{extent: node}
	case *ast.TypeSpec:
		r.uses[node.Name] = use{extent: node}
		if declared, ok := r.info.Defs[node.Name].(*types.TypeName); ok && !declared.IsAlias() {
			r.addMethodSet(declared.Type())
		}
	case *ast.CallExpr:
		r.setRole(node.Fun, roleCall)
	case *ast.CompositeLit:
		r.setRole(node.Type, roleCall)
	case *ast.KeyValueExpr:
		if key, ok := node.Key.(*ast.Ident); ok && isField(r.info.Uses[key]) {
			r.setRole(key, roleWrite)
		}
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			r.setRole(target, roleWrite)
		}
	case *ast.SelectorExpr:
		r.uses[node.Sel] = use{role: r.uses[node.Sel].role, qualifier: node.X}
		if nameOf(node.X) != nil {
			r.setRole(node.X, roleOther)
		}
	case *ast.Ident:
		r.addName(node, r.uses[node])
		delete(r.uses, node)
	}
	return true
}

func (r *reader) setRole(expression ast.Expr, given role) {
	if name := nameOf(expression); name != nil {
		r.uses[name] = use{role: given}
	}
}

func isField(object types.Object) bool {
	variable, ok := object.(*types.Var)
	return ok && variable.IsField()
}

func (r *reader) addImport(spec *ast.ImportSpec) {
	declared := r.info.Implicits[spec]
	if spec.Name != nil {
		declared = r.info.Defs[spec.Name]
	}
	imported, _ := strconv.Unquote(spec.Path.Value)
	if name, ok := declared.(*types.PkgName); ok && imported != "C" {
		r.add(r.placeOfPackage(name), spec.Path, use{role: roleImport})
	}
}

func (r *reader) addName(name *ast.Ident, used use) {
	if name.Name == "_" {
		return
	}
	// An embedded field is both, and goes by the name of its type.
	object, isUse := r.info.Uses[name]
	if !isUse {
		var isDefinition bool
		if object, isDefinition = r.info.Defs[name]; isDefinition {
			r.add(r.placeOfDefinition(name, object), name, use{role: roleDefinition, extent: used.extent})
		} else if place := r.placeInDependency(name, used); place != unresolved || used.role == roleCall {
			r.add(place, name, used)
		}
		return
	}

	switch object := object.(type) {
	case *types.PkgName:
		r.add(r.placeOfPackage(object), name, use{role: roleOther})
		return
	case *types.TypeName:
		if used.role != roleCall {
			used.role = roleType
		}
	case *types.Func:
		if signature, ok := object.Type().(*types.Signature); ok && signature.Recv() != nil && types.IsInterface(signature.Recv().Type()) {
			r.addOutsideInterface(signature.Recv().Type())
		}
	}
	if object.Parent() != types.Universe && object.Pkg() != types.Unsafe {
		r.add(r.placeOf(object), name, used)
	}
}

// add leaves out a name that has no symbol, unless it is called.
func (r *reader) add(place int, name ast.Node, used use) {
	if place == unresolved && used.role != roleCall {
		return
	}
	isMember, extentStart, extentEnd := 0, 0, 0
	if used.qualifier != nil {
		isMember = 1
	}
	if used.role == roleDefinition && used.extent != nil {
		extentStart, extentEnd = r.offset(used.extent.Pos()), r.offset(used.extent.End())
	}
	r.document.Names = append(r.document.Names, place, int(used.role), isMember, r.offset(name.Pos()), r.offset(name.End()), extentStart, extentEnd)
}

// After a syntax error, a node may end beyond its file.
func (r *reader) offset(position token.Pos) int {
	return max(0, min(int(position)-r.file.Base(), r.file.Size()))
}

func (r *reader) placeOfGlobal(global symbol) int {
	place, isKnown := r.globals[global.Name]
	if !isKnown {
		place = len(r.document.Symbols)
		r.document.Symbols = append(r.document.Symbols, global)
		r.globals[global.Name] = place
	}
	return place
}

func (r *reader) placeOfPackage(name *types.PkgName) int {
	if namespace := name.Imported().Path(); strings.HasSuffix(namespace, "/") {
		return r.placeOfGlobal(symbol{Name: namespace, Kind: "package"})
	}
	return unresolved
}

// A name that is taken from a dependency has a symbol, though nothing else is known of it.
func (r *reader) placeInDependency(name *ast.Ident, used use) int {
	qualifier, _ := used.qualifier.(*ast.Ident)
	imported, ok := r.info.Uses[qualifier].(*types.PkgName)
	if !ok || imported.Imported().Scope().Len() > 0 || r.placeOfPackage(imported) == unresolved {
		return unresolved
	}
	return r.placeOfGlobal(symbol{Name: imported.Imported().Path() + escaped(name.Name) + "."})
}

// The variable of a type switch has no object of its own, but one for each case.
func (r *reader) placeOfDefinition(name *ast.Ident, object types.Object) int {
	if object == nil {
		return r.placeOfLocal(name.Pos())
	}
	return r.placeOf(object)
}

func (r *reader) placeOf(object types.Object) int {
	if place, isKnown := r.places[object.Pos()]; isKnown {
		return place
	}
	if field, ok := object.(*types.Var); ok && field.Embedded() {
		return r.placeOfEmbedded(field.Type())
	}
	if isOfUnnamedInterface(object) {
		return unresolved
	}
	if global, ok := r.loader.symbolOf(object); ok {
		r.places[object.Pos()] = r.placeOfGlobal(global)
		return r.places[object.Pos()]
	}
	// The method of an interface inside a function may be that of any type.
	if _, isMethod := object.(*types.Func); isMethod && object.Name() != "init" || r.loader.files.File(object.Pos()) != r.file {
		return unresolved
	}
	return r.placeOfLocal(object.Pos())
}

func (r *reader) placeOfEmbedded(embedded types.Type) int {
	if pointer, ok := embedded.(*types.Pointer); ok {
		embedded = pointer.Elem()
	}
	if named, ok := embedded.(interface{ Obj() *types.TypeName }); ok && named.Obj().Pkg() != nil {
		return r.placeOf(named.Obj())
	}
	return unresolved
}

func (r *reader) placeOfLocal(declared token.Pos) int {
	place, isKnown := r.places[declared]
	if !isKnown {
		place = len(r.document.Symbols)
		r.document.Symbols = append(r.document.Symbols, symbol{})
		r.places[declared] = place
	}
	return place
}

// No type is related to an interface without a name, so its method may be that of any.
func isOfUnnamedInterface(object types.Object) bool {
	method, ok := object.(*types.Func)
	if !ok {
		return false
	}
	signature, ok := method.Type().(*types.Signature)
	if !ok || signature.Recv() == nil {
		return false
	}
	_, isUnnamed := signature.Recv().Type().(*types.Interface)
	return isUnnamed
}
