// Package algo holds Tandem's algorithms. Each takes a graph, its own parameters if it has any, and
// the [tandem.Options] that say where it runs. The zero value of a parameter is its default.
package algo

//go:generate go run ../cmd/tandemgen
