package compile

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const randomFunctions = 16

var (
	integerTypes = []string{"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "int", "uint"}
	numberTypes  = append([]string{"float32", "float64"}, integerTypes...)
)

// author writes a random map. Its state has three variables of each type.
type author struct {
	*rand.Rand
	strings.Builder
	names int
}

func randomProgram(seed uint64) string {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0))}
	a.printf("package main\nimport %q\ntype variables struct {", abiPath)
	for _, t := range numberTypes {
		a.printf("%ss [3]%[1]s", t)
	}
	a.printf("}\nfunc tame(x float64) float64 { if x >= 0 && x < 128 { return x }; return 7.9 }")
	a.printf("//tandem:program\ntype random struct{}\nfunc (*random) Map(v abi.Vertex, s *variables) bool {")
	a.printf("switch v.Index %% %d {", randomFunctions)
	for i := range randomFunctions {
		a.printf("case %d: random%[1]d(s)", i)
	}
	a.printf("}\nreturn true }")
	for i := range randomFunctions {
		a.printf("func random%d(s *variables) {", i)
		a.block(4, 2)
		a.printf("}")
	}
	return a.String()
}

func (a *author) printf(format string, args ...any) { fmt.Fprintf(a, format+"\n", args...) }

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) block(statements, depth int) {
	for range statements {
		a.statement(depth)
	}
}

func (a *author) statement(depth int) {
	t := a.pick(numberTypes...)
	kind := a.IntN(10)
	if depth == 0 {
		kind = a.IntN(6)
	}
	switch kind {
	case 0:
		a.printf("%s%s", a.variable(t), a.pick("++", "--"))
	case 1:
		a.printf("%s, %s = %s, %s", a.variable(t), a.variable(t), a.number(t, 1), a.number(t, 2))
	case 2:
		t = a.pick(integerTypes...)
		a.printf("%s %s= %s", a.variable(t), a.pick("+", "-", "*", "&", "|", "^", "&^"), a.number(t, 2))
	case 6:
		a.printf("if %s {", a.condition(2))
		a.block(1, depth-1)
		a.printf("} else {")
		a.block(1, depth-1)
		a.printf("}")
	case 7:
		a.printf("switch %s & 3 {", a.number(a.pick(integerTypes...), 1))
		for _, clause := range []string{"case 0, 3:", "default:"} {
			a.printf("%s", clause)
			a.block(1, depth-1)
			a.printf("%s", a.pick("", "fallthrough", "break"))
		}
		a.printf("case 2:")
		a.block(1, depth-1)
		a.printf("}")
	case 8:
		a.loop(depth)
	default:
		a.printf("%s = %s", a.variable(t), a.number(t, 3))
	}
}

func (a *author) loop(depth int) {
	a.names++
	label, t := fmt.Sprint("loop", a.names), a.pick(integerTypes...)
	head := a.pick("i := range "+a.number(t, 1)+" & 3", "i := "+t+"(3); i > 0; i--", "_, i := range s."+t+"s")
	a.printf("%s: for %s {\n%s += i", label, head, a.variable(t))
	a.printf("for range 2 {\nif %s { %s %s }", a.condition(1), a.pick("break", "continue"), label)
	a.block(1, depth-1)
	a.printf("}")
	a.printf("if %s { %s }", a.condition(1), a.pick("break", "continue"))
	a.block(1, depth-1)
	a.printf("}")
}

func (a *author) variable(t string) string {
	if a.IntN(12) == 0 {
		return fmt.Sprintf("s.%ss[%s & %s]", t, a.variable(a.pick(integerTypes...)), a.pick("1", "1", "2", "2", "3"))
	}
	return fmt.Sprintf("s.%ss[%d]", t, a.IntN(3))
}

func (a *author) condition(depth int) string {
	if depth > 1 && a.IntN(2) == 0 {
		return fmt.Sprintf("%s(%s %s %s)", a.pick("", "!"), a.condition(depth-1), a.pick("&&", "||"), a.condition(depth-1))
	}
	t := a.pick(numberTypes...)
	return fmt.Sprintf("%s %s %s", a.number(t, 1), a.pick("<", "<=", "==", "!=", ">=", ">"), a.operand(t, 1))
}

// operand is a number or a constant.
func (a *author) operand(t string, depth int) string {
	switch {
	case a.IntN(4) > 0:
		return a.number(t, depth)
	case t[0] == 'f':
		return a.pick("0.1", "3", "-2.5", "1e30", "1e-30")
	case t[0] == 'u':
		return a.pick("1", "7", "255", "^"+t+"(0)")
	}
	return a.pick("-1", "3", "-128", "127")
}

// number returns an expression of type t that is not constant.
func (a *author) number(t string, depth int) string {
	if depth == 0 {
		return a.variable(t)
	}
	x, from := a.number(t, depth-1), a.pick(numberTypes...)
	switch kind := a.IntN(10); {
	case kind < 2 && from[0] == 'f' && t[0] != 'f':
		return fmt.Sprintf("%s(tame(float64(%s)))", t, a.number(from, depth-1))
	case kind < 2:
		return fmt.Sprintf("%s(%s)", t, a.number(from, depth-1))
	case kind == 2:
		return fmt.Sprintf("%s(%s, %s)", a.pick("min", "max"), x, a.operand(t, depth-1))
	case kind == 3 && t[0] == 'f':
		return "(-" + x + ")"
	case t[0] == 'f':
		// The conversion keeps Go from fusing a product and a sum.
		return fmt.Sprintf("%s(%s %s %s)", t, x, a.pick("+", "-", "*", "/"), a.operand(t, depth-1))
	case kind == 3:
		return "(" + a.pick("-", "^") + x + ")"
	case kind < 6:
		return fmt.Sprintf("(%s %s %s)", x, a.pick("<<", ">>"), a.count(depth-1))
	case kind == 6:
		return fmt.Sprintf("(%s %s (%s%s))", x, a.pick("/", "%"), a.operand(t, depth-1), a.pick("", " | 1", " | 1"))
	}
	return fmt.Sprintf("(%s %s %s)", x, a.pick("+", "-", "*", "*", "&", "|", "^", "&^"), a.operand(t, depth-1))
}

func (a *author) count(depth int) string {
	t := a.pick(integerTypes...)
	switch {
	case a.IntN(3) == 0:
		return a.pick("0", "1", "7", "8", "15", "31", "32", "63", "64", "200")
	case t[0] == 'i' && a.IntN(8) > 0:
		return "(" + a.number(t, depth) + " & 127)"
	}
	return a.number(t, depth)
}
