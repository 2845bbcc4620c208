package main

import (
	"go/types"
	"strconv"
	"strings"
)

// A methodSet says enough about a type to tell which interfaces it satisfies, in packages that it never imports.
type methodSet struct {
	Type        int  `json:"type"`
	IsInterface bool `json:"isInterface"`
	// IsOpen says that it embeds a type of a dependency, and so may have more methods.
	IsOpen  bool     `json:"isOpen"`
	Methods []method `json:"methods"`
}

type method struct {
	Symbol int `json:"symbol"`
	// Shape is its name with the numbers of its parameters and results.
	Shape     string `json:"shape"`
	Signature string `json:"signature"`
	// IsGeneric says that it has a type parameter, and so may fit other signatures too.
	IsGeneric bool `json:"isGeneric"`
}

// addOutsideInterface is for an interface through which a method is used. Those of the repository are added where they are declared.
func (r *reader) addOutsideInterface(receiver types.Type) {
	named, ok := receiver.(*types.Named)
	if ok && (named.Obj().Pkg() == nil || strings.HasPrefix(named.Obj().Pkg().Path(), "probe go std ")) {
		r.addMethodSet(named.Origin())
	}
}

func (r *reader) addMethodSet(declared types.Type) {
	named, ok := declared.(*types.Named)
	if !ok || r.seenSets[named] {
		return
	}
	r.seenSets[named] = true
	set := methodSet{IsInterface: types.IsInterface(named), IsOpen: embedsUnknown(named, map[types.Type]bool{})}
	var receiver types.Type = named
	if !set.IsInterface {
		receiver = types.NewPointer(named)
	}
	methods := types.NewMethodSet(receiver)
	for place := range methods.Len() {
		selection := methods.At(place)
		global, isGlobal := r.loader.symbolOf(selection.Obj())
		signature, isFunction := selection.Obj().Type().(*types.Signature)
		if !isGlobal || !isFunction {
			return
		}
		shape := selection.Obj().Id() + " " + strconv.Itoa(signature.Params().Len()) + " " + strconv.Itoa(signature.Results().Len())
		var printer typePrinter
		printer.print(signature)
		set.Methods = append(set.Methods, method{r.placeOfGlobal(global), shape, printer.String(), printer.isGeneric})
	}
	global, isGlobal := r.loader.symbolOf(named.Obj())
	if named.Obj().Pkg() == nil {
		global, isGlobal = symbol{Name: outsideNamespace("std", "builtin") + "error#", Kind: "interface"}, true
	}
	if isGlobal && len(set.Methods) > 0 {
		set.Type = r.placeOfGlobal(global)
		r.document.MethodSets = append(r.document.MethodSets, set)
	}
}

func embedsUnknown(embedder types.Type, seen map[types.Type]bool) bool {
	if pointer, ok := embedder.(*types.Pointer); ok {
		embedder = pointer.Elem()
	}
	// A generic type can embed ever new instances of itself.
	if named, ok := types.Unalias(embedder).(*types.Named); ok {
		embedder = named.Origin()
	}
	if seen[embedder] {
		return false
	}
	seen[embedder] = true
	switch underlying := embedder.Underlying().(type) {
	case *types.Basic:
		return underlying.Kind() == types.Invalid
	case *types.Struct:
		for place := range underlying.NumFields() {
			if field := underlying.Field(place); field.Embedded() && embedsUnknown(field.Type(), seen) {
				return true
			}
		}
	case *types.Interface:
		for place := range underlying.NumEmbeddeds() {
			if embedsUnknown(underlying.EmbeddedType(place), seen) {
				return true
			}
		}
	}
	return false
}

// A typePrinter writes identical types alike, whatever their parameters and aliases are called.
type typePrinter struct {
	strings.Builder
	isGeneric bool
}

func (p *typePrinter) print(printed types.Type) {
	switch printed := types.Unalias(printed).(type) {
	case *types.Basic:
		p.WriteString(types.Typ[printed.Kind()].Name())
	case *types.Named:
		p.WriteString(types.Id(printed.Obj().Pkg(), "_"+printed.Obj().Name()))
		for place := range printed.TypeArgs().Len() {
			p.print(printed.TypeArgs().At(place))
		}
	case *types.Signature:
		p.WriteString("func " + strconv.FormatBool(printed.Variadic()))
		p.print(printed.Params())
		p.print(printed.Results())
	case *types.Tuple:
		for place := range printed.Len() {
			p.print(printed.At(place).Type())
		}
	case *types.Map:
		p.WriteString("map ")
		p.print(printed.Key())
		p.print(printed.Elem())
	case *types.Pointer:
		p.WriteString("*")
		p.print(printed.Elem())
	case *types.Slice:
		p.WriteString("[]")
		p.print(printed.Elem())
	case *types.Array:
		p.WriteString(strconv.FormatInt(printed.Len(), 10))
		p.print(printed.Elem())
	case *types.Chan:
		p.WriteString("chan " + strconv.Itoa(int(printed.Dir())))
		p.print(printed.Elem())
	case *types.Interface:
		p.WriteString("interface " + strconv.Itoa(printed.NumMethods()))
	case *types.Struct:
		p.WriteString("struct " + strconv.Itoa(printed.NumFields()))
	default:
		p.isGeneric = true
	}
	p.WriteString(";")
}
