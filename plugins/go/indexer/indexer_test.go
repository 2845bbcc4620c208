package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// indexOne gives the document of a file that may import the package "lib", which has the code of library.
func indexOne(t *testing.T, code, library string) document {
	t.Helper()
	task := 0
	library = "package lib\n" + library
	app := span{len(library), len(library + code)}
	work := plan{Packages: []plannedPackage{
		{Namespace: "lib/", Name: "lib", Files: []plannedFile{{Outline: span{0, len(library)}}}},
		{Namespace: "app/", Name: "app", Files: []plannedFile{{Outline: app, Text: app, Task: &task}}, Imports: map[string]int{"lib": 0, "lost": -1}},
	}}
	var output bytes.Buffer
	if err := index(work, []byte(library+code), &output); err != nil {
		t.Fatal(err)
	}
	var found document
	if err := json.Unmarshal(output.Bytes(), &found); err != nil {
		t.Fatal(err)
	}
	return found
}

func calls(found document) []string {
	var called []string
	for names := found.Names; len(names) > 0; names = names[7:] {
		if role(names[1]) != roleCall {
			continue
		}
		if names[0] == unresolved {
			called = append(called, "unresolved")
		} else {
			called = append(called, found.Symbols[names[0]].Name)
		}
	}
	return called
}

func TestCallsGoByType(t *testing.T) {
	code := `package app
		import ("lib"; "lost"; "strings"; "example.com/go-yaml/v2")
		type Wrapper struct{ *lib.Box[int] }
		func f(w Wrapper) {
			w.Open(); lib.Hooks.Start(); strings.NewReader("").Len()
			yaml.Parse().Open(); lost.Open(); any(w).(interface{ Open() }).Open()
		}`
	library := "type Box[T any] struct{}\nfunc (*Box[T]) Open() {}\nvar Hooks struct{ Start func() }"
	expected := []string{
		"lib/Box#Open().", "lib/Hooks.Start.", "probe go std . strings/NewReader().", "probe go std . strings/Reader#Len().",
		"probe go example.com/go-yaml/v2 . `example.com/go-yaml/v2`/Parse.", "unresolved", "unresolved", "unresolved",
	}
	if found := calls(indexOne(t, code, library)); !slices.Equal(found, expected) {
		t.Errorf("got %q", found)
	}
}

func TestSignaturesIgnoreNamesAndAliases(t *testing.T) {
	code := `package app
		type Text = string
		type I interface{ Put(key string, done func(n byte)) any }
		type A struct{}
		func (A) Put(Text, func(uint8)) interface{} { return nil }
		type B struct{}
		func (B) Put(int, func(uint8)) any { return nil }`
	sets := indexOne(t, code, "").MethodSets
	if len(sets) != 3 || sets[0].Methods[0].Signature != sets[1].Methods[0].Signature || sets[0].Methods[0].Signature == sets[2].Methods[0].Signature {
		t.Errorf("got %+v", sets)
	}
}

func TestASyntaxErrorKeepsTheRest(t *testing.T) {
	found := indexOne(t, "package app\nfunc a() { b() }\nfunc b() { \"secret\" ( }", "")
	if !strings.HasSuffix(found.Mistake, "line 3") || !slices.Contains(calls(found), "app/b().") {
		t.Errorf("got %+v", found)
	}
}

func TestBodiesAreCutFromFormattedCode(t *testing.T) {
	code := "func a() {\n\tif b {\n\t}\n}\n\nfunc c() struct {\n\td int\n} {\n}\n"
	if cut := string(withoutBodies([]byte(code))); cut != "func a() {\n}\n\nfunc c() struct {\n\td int\n} {\n}\n" {
		t.Errorf("got %q", cut)
	}
}
