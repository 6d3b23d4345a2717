package gonumgraph_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
	"github.com/tandemgraph/tandem/gonumgraph"
)

func ExampleImport() {
	ctx, theirs := context.Background(), simple.NewUndirectedGraph()
	for _, e := range [][2]simple.Node{{10, 20}, {20, 30}, {30, 10}, {30, 40}} {
		theirs.SetEdge(simple.Edge{F: e[0], T: e[1]})
	}
	g, err := gonumgraph.Import(ctx, theirs)
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	cores, err := algo.KCore(ctx, g, tandem.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for v, core := range cores.All() {
		fmt.Println(g.ID(v), core)
	}
	// Output:
	// 10 2
	// 20 2
	// 30 2
	// 40 1
}

func ExampleNewDirected() {
	ctx := context.Background()
	g, err := tandem.FromSlices(ctx, []string{"socks", "trousers", "socks"}, []string{"shoes", "shoes", "trousers"}, nil, tandem.Build[string]{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	view, err := gonumgraph.NewDirected(ctx, g)
	if err != nil {
		log.Fatal(err)
	}
	order, err := topo.Sort(view)
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range order {
		v, _ := view.Vertex(node.ID())
		fmt.Println(g.ID(v))
	}
	// Output:
	// socks
	// trousers
	// shoes
}
