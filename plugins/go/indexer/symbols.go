package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// unknownNamespace is the path of a package of which nothing is known. What is taken from it has no symbol.
const unknownNamespace = "?"

func outsideNamespace(module, imported string) string {
	return "probe go " + strings.ReplaceAll(module, " ", "  ") + " . " + escaped(imported) + "/"
}

// escaped is the name as it is written in a SCIP symbol.
func escaped(name string) string {
	for _, letter := range name {
		isPlain := letter == '_' || '0' <= letter && letter <= '9' || 'a' <= letter|0x20 && letter|0x20 <= 'z'
		if !isPlain {
			return "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
	}
	return name
}

// A declaration is something that another file can name.
type declaration struct {
	// descriptors follow the namespace of its package in its symbol, as in "Cart#Total().".
	descriptors string
	kind        string
}

// declarations go by the syntax alone, so a file gives the same with and without the bodies of its functions.
func declarations(file *ast.File) map[token.Pos]declaration {
	found := declarationTable{}
	for _, top := range file.Decls {
		switch top := top.(type) {
		case *ast.FuncDecl:
			found.addFunction(top)
		case *ast.GenDecl:
			for _, spec := range top.Specs {
				found.addSpec(spec, top.Tok)
			}
		}
	}
	return found
}

type declarationTable map[token.Pos]declaration

func (table declarationTable) add(name *ast.Ident, outer, suffix, kind string) string {
	descriptors := outer + escaped(name.Name) + suffix
	if name.Name != "_" {
		table[name.Pos()] = declaration{descriptors, kind}
	}
	return descriptors
}

func (table declarationTable) addFunction(function *ast.FuncDecl) {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		// A package may have many, and nothing can name them.
		if function.Name.Name != "init" {
			table.addMembers(function.Type, table.add(function.Name, "", "().", "function"))
		}
	} else if receiver := nameOf(function.Recv.List[0].Type); receiver != nil {
		table.addMembers(function.Type, table.add(function.Name, escaped(receiver.Name)+"#", "().", "method"))
	}
}

func (table declarationTable) addSpec(spec ast.Spec, keyword token.Token) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		kind := "type"
		switch spec.Type.(type) {
		case *ast.StructType:
			kind = "struct"
		case *ast.InterfaceType:
			kind = "interface"
		}
		table.addMembers(spec.Type, table.add(spec.Name, "", "#", kind))
	case *ast.ValueSpec:
		for place, name := range spec.Names {
			outer := table.add(name, "", ".", keyword.String())
			if spec.Type != nil {
				table.addMembers(spec.Type, outer)
			}
			if place < len(spec.Values) {
				table.addMembers(spec.Values[place], outer)
			}
		}
	}
}

// addMembers adds the fields and methods of the structs and interfaces in an expression.
func (table declarationTable) addMembers(expression ast.Node, outer string) {
	addAll := func(members *ast.FieldList, suffix, kind string) {
		for _, member := range members.List {
			for _, name := range member.Names {
				table.addMembers(member.Type, table.add(name, outer, suffix, kind))
			}
		}
	}
	ast.Inspect(expression, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.StructType:
			addAll(node.Fields, ".", "field")
		case *ast.InterfaceType:
			addAll(node.Methods, "().", "method")
		case *ast.BlockStmt:
		default:
			return true
		}
		return false
	})
}

// nameOf is the name in an expression such as `*a.Name[T]`, or nil.
func nameOf(expression ast.Expr) *ast.Ident {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression
	case *ast.SelectorExpr:
		return expression.Sel
	case *ast.StarExpr:
		return nameOf(expression.X)
	case *ast.ParenExpr:
		return nameOf(expression.X)
	case *ast.IndexExpr:
		return nameOf(expression.X)
	case *ast.IndexListExpr:
		return nameOf(expression.X)
	}
	return nil
}

// symbolOf gives nothing for what is declared inside a function.
func (l *loader) symbolOf(object types.Object) (symbol, bool) {
	if object.Pkg() == nil {
		return symbol{Name: outsideNamespace("std", "builtin") + "error#Error().", Kind: "method"}, object.Name() == "Error"
	}
	stored, _ := l.declared.Load(l.files.File(object.Pos()))
	table, _ := stored.(map[token.Pos]declaration)
	found, isDeclared := table[object.Pos()]
	return symbol{Name: object.Pkg().Path() + found.descriptors, Kind: found.kind}, isDeclared
}
