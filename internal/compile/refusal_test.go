package compile

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// In these programs, each # stands for the number of the case, so that all fit in one package.
const (
	fields  = "type P# struct{ n int; total abi.Sum[int64] }\n"
	send    = "func (p *P#) Send(v abi.Vertex, s *int) int { return 0 }\n"
	combine = "func (p *P#) Combine(a, b int) int { return a + b }\n"
	apply   = "func (p *P#) Apply(v abi.Vertex, s *int, m int) bool { return true }\n"
	aMap    = "func (p *P#) Map(v abi.Vertex, s *int) bool { return true }\n"
	plain   = directive + "\n" + fields
)

// inMap returns a map with the given statements, on the line that is to be refused.
func inMap(statements string) string {
	return plain + "func (p *P#) Map(v abi.Vertex, s *int) bool {\n" + statements + " // here\nreturn true }\n"
}

func withState(t string) string {
	return plain + "func (p *P#) Map(v abi.Vertex, s *" + t + ") bool { return true } // here\n"
}

func withOptions(options string) string { return directive + " " + options + " // here\n" + fields }

// caseFiles returns a file for each piece of source.
func caseFiles(sources []string) map[string]string {
	files := map[string]string{}
	for i, source := range sources {
		head := fmt.Sprintf("package user\nimport (\"math\"; \"os\"; \"unsafe\"; %q)\n", abiPath)
		files[fmt.Sprintf("case%d.go", i)] = head + strings.ReplaceAll(source, "#", fmt.Sprint(i))
	}
	return files
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	cases := []struct{ source, want string }{
		{inMap("*s = g#") + "var g# int", "global variable g0: make it a constant"},
		{inMap("g#[0]++") + "var g# [2]int", "global variable"},
		{inMap("*s = len(os.Args)"), "global variable Args"},
		{inMap("x := []int{1}; *s = x[0]"), "use an array"},
		{inMap("var a [2]int; *s = len(a[:*s])"), "use an array"},
		{inMap("var m map[int]int; *s = m[0]"), "use an array"},
		{inMap(`x := "a"; _ = x`), "string cannot go to a GPU"},
		{inMap(`for range "ab" {}`), "string cannot go to a GPU"},
		{inMap("var x any = 1; _ = x"), "concrete type"},
		{inMap("x := 1i; _ = x"), "two floats"},
		{inMap("f := func() {}; f()"), "closure"},
		{inMap("func() {}()"), "closure"},
		{inMap("f := math.Abs; _ = f"), "call it by name"},
		{inMap("f := p.Map; _ = f"), "call it by name"},
		{inMap("(*P#).f(p)") + "func (*P#) f() {}", "method expression"},
		{inMap("f#(1, 2)") + "func f#(x ...int) {} // there", "use an array"},
		{inMap("p.Map(v, s)"), "Map is recursive"},
		{inMap("f#()") + "func f#() { g#() }\nfunc g#() { f#() } // there", "recursive, which a GPU cannot run: write a loop"},
		{inMap("f#(1)") + "func f#[T any](x T) { f#([1]T{x}) } // there", "recursive"},
		{inMap("go f#()") + "func f#() {}", "goroutines"},
		{inMap("switch any(*s).(type) {}"), "switch on a number"},
		{inMap("_, ok := any(*s).(int); _ = ok"), "interfaces cannot go"},
		{inMap("select {}"), "goroutines"},
		{inMap("defer f#()") + "func f#() {}", "defer"},
		{inMap("goto end; end: *s = 1"), "goto"},
		{inMap(`panic("no")`), "vertex.Sum"},
		{inMap("println(*s)"), "print it from the driver"},
		{inMap("x := new(int); *x = 1"), "no new"},
		{inMap("*s = os.Getpid()"), "cannot translate os.Getpid"},
		{inMap("*s = int(math.J0(1))"), "math.J0 is not available"},
		{inMap("_ = (*int8)(unsafe.Pointer(s))"), "only arguments and variables"},
		{inMap("x := 0; s = &x"), "pointed elsewhere"},
		{inMap("var q *int; _ = q"), "only arguments and variables"},
		{inMap("_ = s == nil"), "use the value"},
		{inMap("f#(nil)") + "func f#(*int) {}", "write &x"},
		{inMap("*f#(s) = 1") + "func f#(q *int) *int { return q } // there", "hold the value itself"},
		{inMap("*s = int(p.total.Value())"), "read it in the driver"},
		{inMap("_ = p.total == p.total"), "compare reductions"},
		{inMap("q := *p; q.total.Add(1)"), "copy of a reduction"},
		{inMap("p.f()") + "func (p P#) f() { p.total.Add(1) } // there", "copy of a reduction"},
		{inMap("_ = T#(v)") + "type T# abi.Vertex", "copy the fields"},
		{inMap("*s = undefined"), "undefined: undefined"},
		{inMap("*s = k#") + `const k# int = "a" // there`, "cannot use"},
		{inMap("p.n++"), "only the driver"},
		{inMap("*p = P#{}"), "only the driver"},
		{inMap("for p.n = range 3 {}"), "only the driver"},
		{inMap("q := &p.n; r, _ := q, 1; *r = 1"), "only the driver"},
		{inMap("f#(s); f#(&p.n)") + "func f#(q *int) { *q = 1 } // there", "only the driver"},

		{withState("[]int"), "use an array"},
		{withState("struct{ next *int }"), "hold the value itself"},
		{withState("struct{}"), "the state is empty"},
		{withState("struct{ a [0]int; b int }"), "holds nothing"},
		{withState("abi.Vertex"), "cannot hold a vertex.Info"},
		{withState("[2]abi.Max[int64]"), "cannot hold a reduction"},
		{directive + "\ntype P# struct{\nname string // here\n}\n" + aMap, "string cannot go to a GPU"},
		{directive + "\ntype P# struct{\n*Q# // here\n}\ntype Q# struct{}\n" + aMap, "hold the value itself"},

		{plain + apply + "func (p *P#) Send(v abi.Vertex, s *int) int { *s++; return 0 } // here", "Send changes the vertex's state"},
		{plain + apply + "func (p *P#) Send(v abi.Vertex, s *int) int { p.total.Add(1); return 0 } // here", "only Map and Apply may"},
		{plain + apply + "func (p *P#) Send(v abi.Vertex, s *int) (m struct{}) { return } // here", "the message is empty"},
		{plain + send + apply + "func (p *P#) Improves(s *int, m int) bool { f#(s); return true }\nfunc f#(q *int) { *q = 0 } // here", "Improves changes"},
		{plain + send + apply + "func (p *P#) Priority(s *int) uint32 { *s = 0; return 0 } // here", "Priority changes"},
		{plain + send + apply + "func (p *P#) Gather(m int, w float64) int { return p.n } // here", "Gather cannot read"},
		{plain + send + apply + "func (p *P#) Combine(a, b int) int { return p.f() } // here\nfunc (P#) f() int { return 0 }", "Combine cannot read"},
		{plain + send + combine + apply + "func (p *P#) Identity() int { q := p; return q.n } // here", "Identity cannot read"},

		{plain + "func (p P#) Map(v abi.Vertex, s *int) bool { return true } // here", "pointer receiver"},
		{plain + "func (p *P#) Map(v abi.Vertex, s int) bool { return true } // here", "write Map(vertex.Info, *State) bool"},
		{plain + "func (p *P#) Map(s *int) {} // here", "write Map(vertex.Info, *State) bool"},
		{plain + send + "func (p *P#) Apply(v abi.Vertex, s *int8, m int) bool { return true } // here", "write Apply(vertex.Info, *int, int) bool"},
		{plain + send + apply + "func (p *P#) Gather(m int, w float32) int { return m } // here", "write Gather(int, float64) int"},
		{plain + send + apply + "func (p *P#) Priority(s *int) int { return 0 } // here", "write Priority(*int) uint32"},

		{withOptions("all settle") + send + combine + apply, "keep one of the two"},
		{withOptions("all") + send + apply, "a Combine method"},
		{withOptions("all") + send + combine + apply + "func (p *P#) Priority(s *int) uint32 { return 0 }", "remove Priority"},
		{withOptions("settle") + aMap, "is a map"},
		{withOptions("fast") + aMap, `option "fast"`},
		{withOptions("F=int") + aMap, "does not have"},
		{"// tandem:program // here\n" + fields, "no space after the slashes"},
		{"//tandem:programme // here\n" + fields, "unknown directive"},
		{directive + " // here\n\n" + fields, "directly above"},
		{directive + "\n" + withOptions("") + aMap, "two directives"},
		{directive + "\ntype P# int // here", "a struct type"},
		{directive + "\ntype P# struct{} // here\n" + send, "Send and Apply"},
		{directive + "\ntype P# struct{} // here\n" + aMap + send, "both Map and Send"},
		{directive + "\ntype P# struct{} // here\n" + send + apply + "func (p *P#) Identity() int { return 1 }", "no Combine"},
		{directive + "\ntype Q# struct{ P#; R# } // here\n" + fields + aMap + "type R# struct{ Map int }", "two methods named Map"},
		{directive + " // here\ntype P#[F any] struct{}", "list the instances"},
		{directive + " F=real // here\ntype P#[F any] struct{}", `"real" is not a type`},
		{directive + " F=int // here\ntype P#[F ~float32] struct{}", "does not satisfy"},
	}
	var sources []string
	for _, c := range cases {
		sources = append(sources, c.source)
	}
	files := caseFiles(sources)
	dir := newModule(t, files)
	err := Write(t.Context(), dir)
	if err == nil {
		t.Fatal("nothing was refused")
	}
	for i, c := range cases {
		name := fmt.Sprintf("case%d.go", i)
		mark := strings.Index(files[name], "// there")
		if mark < 0 {
			mark = strings.Index(files[name], "// here")
		}
		_, got, _ := strings.Cut(err.Error(), filepath.Join(dir, name)+":")
		got, _, _ = strings.Cut(got, "\n")
		if line := fmt.Sprint(1+strings.Count(files[name][:mark], "\n"), ":"); !strings.HasPrefix(got, line) || !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot %q, want line %s %q", files[name], got, line, c.want)
		}
	}
}
