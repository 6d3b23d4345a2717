"""Times NetworKit's core decomposition of an undirected graph in GAP's .sg form."""

import sys
import time

import networkit
import numpy


def read(path: str) -> networkit.Graph:
    with open(path, "rb") as file:
        file.seek(1)  # past the flag that says whether it is directed
        arcs, vertices = (int(x) for x in numpy.fromfile(file, numpy.int64, 2))
        offsets = numpy.fromfile(file, numpy.int64, vertices + 1)
        targets = numpy.fromfile(file, numpy.int32, arcs)
    sources = numpy.repeat(numpy.arange(vertices, dtype=numpy.int32), numpy.diff(offsets))
    once = sources < targets
    graph = networkit.Graph(vertices)
    graph.addEdges((sources[once].astype(numpy.uint64), targets[once].astype(numpy.uint64)))
    return graph


def seconds(graph: networkit.Graph, buckets: bool) -> float:
    start = time.perf_counter()
    networkit.centrality.CoreDecomposition(graph, enforceBucketQueueAlgorithm=buckets).run()
    return time.perf_counter() - start


def main() -> None:
    graph = read(sys.argv[1])
    print("Trial Time:", min(seconds(graph, buckets) for buckets in (False, True)))


if __name__ == "__main__":
    main()
