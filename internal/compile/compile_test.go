package compile

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func smallMap(pkg, name, state, body string) string {
	return "package " + pkg + "\nimport \"" + abiPath + "\"\n" + directive + "\ntype " + name + " struct{}\n" +
		"func (*" + name + ") Map(v abi.Vertex, s *" + state + ") bool { " + body + " }\n"
}

func generatedFiles(dir string) map[string]string {
	files := map[string]string{}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "tandem_gen*"))) {
		files[filepath.Base(path)] = string(must(os.ReadFile(path)))
	}
	return files
}

func TestUsersModule(t *testing.T) {
	t.Parallel()
	const program = `package main

import (
	"fmt"
	"reflect"

	"example.com/user/units"
	"github.com/tandemgraph/tandem/vertex"
	"github.com/tandemgraph/tandem/vertex/abi"
)

` + `//go:generate go run github.com/tandemgraph/tandem/cmd/tandemgen

//tandem:program all
type heat struct {
	total vertex.Sum[float64]
	limit units.Range
}

func (*heat) Send(v vertex.Info, s *units.Kelvin) units.Kelvin { return *s * rate }
func (*heat) Combine(a, b units.Kelvin) units.Kelvin           { return a + b }
func (p *heat) Apply(v vertex.Info, s *units.Kelvin, m units.Kelvin) bool {
	*s += m - units.Freezing
	p.total.Add(float64(*s))
	return true
}

func main() {
	p := abi.Lookup(reflect.TypeFor[heat]())
	fmt.Print(p.Stale(), p.MessageSize, p.SumSize, p.Reductions)
}
`
	const units = "package units\ntype Kelvin float32\ntype Range struct{ Low, High [2]byte }\nconst Freezing = 273.15\n"
	dir := newModule(t, map[string]string{
		"main.go":        program,
		"the rate.go":    "package main\nconst rate = 0.5\n",
		"units/units.go": units,
	})
	expect := func(want string) {
		t.Helper()
		if got := string(command(t, dir, nil, "go", "run", ".")); got != want+" 4 8 [{0 float64 0}]" {
			t.Fatalf("got %q, want stale to be %s", got, want)
		}
	}
	command(t, dir, nil, "go", "generate", ".")
	expect("false")
	writeFiles(t, dir, map[string]string{"the rate.go": "package main\nconst rate = 0.55\n"})
	expect("true")
	mustWrite(t, dir)
	expect("false")
	for old, edited := range map[string]string{"273.15": "273.16", "Low, High": "High, Low"} {
		writeFiles(t, dir, map[string]string{"units/units.go": strings.Replace(units, old, edited, 1)})
		expect("true")
	}
}

func TestProgramsInTests(t *testing.T) {
	t.Parallel()
	dir := newModule(t, map[string]string{
		"a.go":      smallMap("user", "a", "State", "return odd(*s)") + "type State int\nfunc odd(s State) bool { return s&1 == 1 }",
		"b_test.go": smallMap("user", "b", "State", "return !odd(*s)"),
		"c_test.go": strings.Replace(smallMap("user_test", "c", "user.State", "return *s > 0"), "\n", "\nimport \"example.com/user\"\n", 1),
	})
	mustWrite(t, dir)
	files := generatedFiles(dir)
	for name, program := range map[string]string{mainOutput: "a", testOutput: "b", externalOutput: "c"} {
		if strings.Count(files[name], "abi.Register") != 1 || !strings.Contains(files[name], "TypeFor["+program+"]") {
			t.Errorf("%s should hold just program %s:\n%s", name, program, files[name])
		}
	}
	command(t, dir, nil, "go", "vet", ".")

	writeFiles(t, dir, map[string]string{"b_test.go": "package user"})
	mustWrite(t, dir)
	if names := slices.Sorted(maps.Keys(generatedFiles(dir))); !slices.Equal(names, []string{mainOutput, testOutput}) {
		t.Errorf("left %v", names)
	}
	command(t, dir, nil, "go", "vet", ".")
}

func TestOutputDependsOnlyOnThePrograms(t *testing.T) {
	t.Parallel()
	program := smallMap("user", "a", "int", "return *s/int(v.Degree) > 1")
	clean := newModule(t, map[string]string{"a.go": program})
	if Check(t.Context(), clean) == nil || len(generatedFiles(clean)) > 0 {
		t.Error("Check should fail without the generated file, and not write it")
	}
	mustWrite(t, clean)
	if err := Check(t.Context(), clean); err != nil {
		t.Error(err)
	}
	for name, files := range map[string]map[string]string{
		"garbled output":   {"a.go": program, mainOutput: header + "\npackage other\n<<<<<<< HEAD\n"},
		"empty output":     {"a.go": program, mainOutput: ""},
		"type errors":      {"a.go": program + "func driver() { missing(1) }", "b.go": "package user\nimport \"example.com/user/gone\"\nvar x int = gone.X + \"\""},
		"saved on Windows": {"a.go": "\ufeff" + strings.ReplaceAll(program, "\n", "\r\n")},
	} {
		dir := newModule(t, files)
		mustWrite(t, dir)
		if !maps.Equal(generatedFiles(dir), generatedFiles(clean)) {
			t.Errorf("%s: the output differs", name)
		}
	}
}

func TestPackageErrorsChangeNothing(t *testing.T) {
	t.Parallel()
	program := smallMap("user", "a", "int", "return true")
	for want, files := range map[string]map[string]string{
		"no vertex program":                      {"a.go": "package user"},
		"a.go:6:":                                {"a.go": program + "func {", mainOutput: header},
		"not written by tandemgen":               {"a.go": program, mainOutput: "package user"},
		"without build constraints":              {"a.go": "//go:build !plan9\n\n" + program},
		"needs the name min":                     {"a.go": program + "func min() {}"},
		"could not import example.com/user/gone": {"a.go": strings.Replace(program, `"`+abiPath, `abi "example.com/user/gone`, 1)},
	} {
		dir := newModule(t, files)
		before := generatedFiles(dir)
		if err := Write(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !maps.Equal(before, generatedFiles(dir)) {
			t.Errorf("%s: files changed", want)
		}
	}
}
