package format

import (
	"math"

	"github.com/tandemgraph/tandem/internal/ids"
)

// isPlain reports whether parseIntegers can read rows of this layout.
func (y *layout) isPlain() bool {
	return y.source == 0 && y.target == 1 && y.kind < 0 && y.delimiter != '.' && y.delimiter != '-' &&
		(y.weight < 0 && y.fewest == 2 || y.weight == 2 && y.fewest <= 3)
}

// parseIntegers is the fast path of edge lists. From p on it reads rows of two plain integers and
// any plain weight, with one delimiter between them. It returns the start of the first other row,
// and gives exactly what addRow would.
func (y *layout) parseIntegers(w *worker, text []byte, p int) (int, error) {
	for p < len(text) {
		if y.weight < 0 {
			if p = shortPairs(w, text, p, y.delimiter); p == len(text) {
				break
			}
		}
		source, at, ok := integerAt(text, p)
		if !ok || text[at] != y.delimiter {
			break
		}
		target, at, ok := integerAt(text, at+1)
		if !ok {
			break
		}
		var weight float64
		if y.weight >= 0 {
			if text[at] != y.delimiter {
				break
			}
			if weight, at, ok = w.plainWeight(text, at+1); !ok {
				break
			}
		}
		if text[at] == '\r' {
			at++
		}
		if text[at] != '\n' {
			break
		}
		var err error
		if source|target < ids.OwnKeys {
			err = w.edges.addKeys(uint32(source), uint32(target), weight)
		} else {
			err = w.addIntEdge(&w.edges, int64(source), int64(target), weight)
		}
		if err != nil {
			return p, err
		}
		p = at + 1
		w.line++
	}
	return p, nil
}

// integerAt parses an id that is a 63-bit integer in its plain spelling.
func integerAt(text []byte, p int) (value uint64, end int, ok bool) {
	value, n := digitsAt(text, p)
	return value, p + n, n > 0 && n <= maxDigits+1 && value <= math.MaxInt64 && (n == 1 || text[p] != '0')
}

// shortPairs reads rows of two integers of up to eight digits while the worker's chunk has room,
// with no call and one load for each integer.
func shortPairs(w *worker, text []byte, p int, delimiter byte) int {
	ends := w.edges.Ends
	room := ends[len(ends):cap(ends)]
	for len(room) >= 2 && p < len(text) {
		source := wordAt(text, p)
		m := countDigits(source)
		at := p + m
		if m == 0 || text[at] != delimiter {
			break
		}
		target := wordAt(text, at+1)
		n := countDigits(target)
		if at += 1 + n; text[at] == '\r' {
			at++
		}
		if n == 0 || text[at] != '\n' || byte(source) == '0' && m > 1 || byte(target) == '0' && n > 1 {
			break
		}
		room[0], room[1] = uint32(digitsValue(source, m)), uint32(digitsValue(target, n))
		room, p = room[2:], at+1
	}
	w.edges.Ends = ends[:cap(ends)-len(room)]
	w.line += int64(len(w.edges.Ends)-len(ends)) / 2
	return p
}
