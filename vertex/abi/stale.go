package abi

import (
	"go/scanner"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Stale reports whether the program was edited and not generated again, so that devices would run
// other code than the CPU. It scans the source files: call it once per run, not per superstep.
func (p *Program) Stale() bool {
	if len(p.Decls) == 0 {
		return false
	}
	files := make([]string, len(p.Files))
	for i, file := range p.Files {
		files[i] = Squeeze(file)
	}
	for _, decl := range p.Decls {
		if !anyContains(files, decl) {
			return true
		}
	}
	// A method added since leaves every old declaration in place.
	for _, name := range optionalMethods(reflect.PointerTo(p.Type)) {
		if !anyContains(p.Decls, ")"+name+"(") {
			return true
		}
	}
	return false
}

func anyContains(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}

// optionalMethods names each method by a constant: otherwise the linker would have to keep every
// exported method in the binary.
func optionalMethods(t reflect.Type) []string {
	var names []string
	note := func(m reflect.Method, found bool) {
		if found {
			names = append(names, m.Name)
		}
	}
	note(t.MethodByName("Gather"))
	note(t.MethodByName("Combine"))
	note(t.MethodByName("Identity"))
	note(t.MethodByName("Improves"))
	note(t.MethodByName("Priority"))
	return names
}

// Squeeze returns Go source in the form of [Program.Decls]: without white space, and without
// comments other than Tandem's directives. Statements and declarations end in semicolons, so that
// one is not mistaken for the start of a longer one.
func Squeeze(source string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, scanner.ScanComments)
	var out strings.Builder
	for {
		_, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return separators.Replace(out.String())
		case kind == token.COMMENT && !strings.HasPrefix(text, "//tandem:"):
		case kind == token.SEMICOLON || text == "":
			out.WriteString(kind.String())
		default:
			out.WriteString(strings.Join(strings.Fields(text), ""))
		}
	}
}

// Layout describes a type by its fields and numbers. Generated code compares it with what it was
// for the types that a program takes from other packages.
func Layout(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct:
		text := "{"
		for field := range t.Fields() {
			text += field.Name + " " + Layout(field.Type) + ";"
		}
		return text + "}"
	case reflect.Array:
		return "[" + strconv.Itoa(t.Len()) + "]" + Layout(t.Elem())
	}
	return t.Kind().String()
}

// separators drops those that come and go with line breaks.
var separators = strings.NewReplacer(";}", "}", ",}", "}", ",)", ")")
