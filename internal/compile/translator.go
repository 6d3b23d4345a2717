package compile

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandemgraph/tandem/vertex/abi"
)

// translator collects the C for one program.
//
// Users' names never appear bare in it, so they cannot meet a keyword, builtin or macro: types and
// functions start with go_, variables with v_ and fields with f_.
type translator struct {
	*source
	globals             names
	structs             map[string]string // C names by C body, so that convertible types are one type
	comparers           map[string]string // by C type
	instances           []*function
	used                map[ast.Decl]bool
	imported            []types.Object
	typedefs, functions strings.Builder
}

func newTranslator(s *source) *translator {
	return &translator{
		source: s, globals: names{}, used: map[ast.Decl]bool{},
		structs: map[string]string{}, comparers: map[string]string{},
	}
}

// names is the set of names taken in some scope.
type names map[string]bool

func (n names) fresh(base string) string {
	name := base
	for i := 2; n[name]; i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	n[name] = true
	return name
}

// identifier spells a Go name in ASCII.
func identifier(name string) string {
	var out strings.Builder
	for _, r := range name {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "u%04x", r)
		}
	}
	return out.String()
}

// use notes that the translation depends on an object's declaration, and on the constants and
// types which that names.
func (t *translator) use(object types.Object) {
	decl := t.decls[object]
	if decl == nil || t.used[decl] {
		return
	}
	t.used[decl] = true
	t.requireSound(decl)
	if !t.portable(enclosing(t.files, decl.Pos())) {
		panic(t.refusef(object.Pos(), "a program needs %s on every platform: move it to a file without build constraints", object.Name()))
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok {
			switch object := t.info.Uses[name].(type) {
			case *types.Const, *types.TypeName:
				t.use(object)
				t.useImported(object)
			case *types.PkgName:
				t.requireImported(object)
			}
		}
		return true
	})
}

// useImported notes a constant or type of another package, which may change under the program.
// Those of the standard library and of Tandem do not.
func (t *translator) useImported(object types.Object) {
	pkg := object.Pkg()
	if pkg == nil || pkg == t.pkg || slices.Contains(t.imported, object) {
		return
	}
	if listed := t.listed[pkg.Path()]; listed != nil && !listed.Standard && !strings.HasPrefix(pkg.Path()+"/", modulePath+"/") {
		t.imported = append(t.imported, object)
	}
}

// requireImported refuses a package that could not be imported. Its uses raise no errors of their own.
func (t *translator) requireImported(name *types.PkgName) {
	t.requireSound(enclosing(enclosing(t.files, name.Pos()).Imports, name.Pos()))
}

func (t *translator) useType(typ types.Type) {
	if named, ok := typ.(interface{ Obj() *types.TypeName }); ok {
		t.use(named.Obj())
		t.useImported(named.Obj())
	}
	for _, arg := range typeArguments(typ) {
		t.useType(arg)
	}
}

// declarations returns what abi.Program.Decls holds, and the names of the files it comes from.
func (t *translator) declarations() (decls, files []string) {
	inOrder := func(a, b ast.Decl) int { return int(a.Pos() - b.Pos()) }
	for _, decl := range slices.SortedFunc(maps.Keys(t.used), inOrder) {
		start, file := decl.Pos(), t.fset.File(decl.Pos())
		if group, ok := decl.(*ast.GenDecl); ok && group.Doc != nil {
			start = group.Doc.Pos()
		}
		decls = append(decls, abi.Squeeze(t.text[file][file.Offset(start):file.Offset(decl.End())]))
		files = append(files, filepath.Base(file.Name()))
	}
	return decls, slices.Compact(files)
}

// lookup returns the method of that name, or nil, and the embedded fields that lead to it.
func (t *translator) lookup(receiver types.Type, name string) (*types.Func, []int) {
	object, path, _ := types.LookupFieldOrMethod(receiver, true, t.pkg, name)
	if fn, ok := object.(*types.Func); ok {
		return fn, path[:len(path)-1]
	}
	return nil, nil
}

// show spells a type as the user would.
func (s *source) show(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.pkg {
			return ""
		}
		return pkg.Name()
	})
}
