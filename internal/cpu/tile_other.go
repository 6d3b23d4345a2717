//go:build !amd64

package cpu

import "github.com/tandemgraph/tandem/vertex/abi"

func tileLoop(p *abi.Program) func(*abi.Task) { return p.Loops.Tile }
