package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

const maxColumns = 1 << 16

var (
	errOpenQuote  = errors.New("a quote opens here and is never closed")
	errAfterQuote = errors.New("text follows a closing quote; a quote inside a quoted field is written twice")
	errColumns    = fmt.Errorf("the row has more than the limit of %d fields", maxColumns)
)

// A dialect says how delimited text splits into fields.
type dialect struct {
	// delimiter is a space for any run of spaces and tabs.
	delimiter byte
	comments  bool
}

// A cursor walks delimited text, which must end in a newline.
type cursor struct {
	dialect
	text []byte
	p    int

	fields    [][]byte // of the last record
	unescaped []byte   // holds those of them that differ from their text
	quoted    bool     // its first field was in quotes
	lines     int      // it took this many
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isComment(c byte) bool { return c == '#' || c == '%' }

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && (isBlank(text[len(text)-1]) || text[len(text)-1] == '\n') {
		text = text[:len(text)-1]
	}
	return text
}

func (c *cursor) start(d dialect, text []byte) { c.dialect, c.text, c.p = d, text, 0 }

// pads reports whether b is space around a field.
func (d dialect) pads(b byte) bool { return isBlank(b) && (b != d.delimiter || b == ' ') }

// ends reports whether a quoted field may end before b.
func (d dialect) ends(b byte) bool { return b == d.delimiter || b == '\n' || isBlank(b) }

func (c *cursor) skipPadding() {
	for c.text[c.p] <= ' ' && c.pads(c.text[c.p]) {
		c.p++
	}
}

func (c *cursor) restOfLine() []byte {
	rest := c.text[c.p:]
	rest = rest[:bytes.IndexByte(rest, '\n')]
	c.p += len(rest) + 1
	return rest
}

// begin moves to the first field of a record, or past a blank line or comment, for which it returns false.
func (c *cursor) begin() bool {
	c.unescaped, c.lines = c.unescaped[:0], 1
	// Files that were joined end to end leave their byte-order marks and DOS end marks inside.
	if c.text[c.p] == byteOrderMark[0] && bytes.HasPrefix(c.text[c.p:], []byte(byteOrderMark)) {
		c.p += len(byteOrderMark)
	}
	c.skipPadding()
	first := c.text[c.p]
	if first == '\n' || c.comments && isComment(first) || first == 0x1a && c.p+2 == len(c.text) {
		c.restOfLine()
		return false
	}
	c.quoted = first == '"'
	return true
}

// record splits the next record into c.fields, of which a blank line or a comment has none.
func (c *cursor) record() error {
	c.fields = c.fields[:0]
	for more := c.begin(); more; {
		if len(c.fields) >= 2 && c.atTail() {
			return nil
		}
		if len(c.fields) == maxColumns {
			return errColumns
		}
		field, last, err := c.field()
		if err != nil {
			return err
		}
		c.fields, more = append(c.fields, field), !last
	}
	return nil
}

// atTail takes the rest of the line if it is a comment or NetworkX's dictionary of attributes.
func (c *cursor) atTail() bool {
	switch first := c.text[c.p]; {
	case first == '#' && c.comments && c.delimiter == ' ':
		c.restOfLine()
	case first == '{' && len(c.fields) == 2 && (c.text[c.p+1] == '\'' || c.text[c.p+1] == '}') && c.comments:
		_, weight, _ := bytes.Cut(c.restOfLine(), []byte("'weight': "))
		if inner, ok := bytes.CutPrefix(weight, []byte("np.")); ok {
			_, weight, _ = bytes.Cut(inner, []byte("("))
		}
		c.fields = append(c.fields, weight[:max(0, bytes.IndexAny(weight, ",})"))])
	default:
		return false
	}
	return true
}

// field returns the field at the cursor and moves to the next, or past the record if it was the last.
func (c *cursor) field() (field []byte, last bool, err error) {
	if c.text[c.p] == '"' {
		if field, err = c.unquote(); err != nil {
			return nil, true, err
		}
	} else {
		field = c.bare()
	}
	if c.delimiter == ' ' {
		c.skipPadding()
	}
	if c.text[c.p] == '\n' {
		c.p++
		return field, true, nil
	}
	if c.delimiter != ' ' {
		c.p++
		c.skipPadding()
	}
	return field, false, nil
}

// bare reads a field that is not quoted, looking for its end in eight bytes at a time.
func (c *cursor) bare() []byte {
	text, p, delimiter := c.text, c.p, c.delimiter
	for {
		for ; p+8 <= len(text); p += 8 {
			word := binary.LittleEndian.Uint64(text[p:])
			other := word ^ uint64(delimiter)*eachByte
			if stops := ((word-('\r'+1)*eachByte)&^word | (other-eachByte)&^other) & (0x80 * eachByte); stops != 0 {
				p += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		if b := text[p]; b == delimiter || b == '\n' || delimiter == ' ' && isBlank(b) {
			break
		}
		p++
	}
	field := text[c.p:p]
	for c.p = p; len(field) > 0 && isBlank(field[len(field)-1]); {
		field = field[:len(field)-1]
	}
	return field
}

// unquote reads a quoted field. A quote inside it is doubled, or has a backslash before it as Spark
// and R write it; the first one says which.
func (c *cursor) unquote() ([]byte, error) {
	open := c.p
	rest := c.text[open+1:]
	end := bytes.IndexByte(rest, '"')
	if end < 0 {
		return nil, errOpenQuote
	}
	field := rest[:end]
	if backslash := end > 0 && rest[end-1] == '\\' && c.escapes(rest[end+1:]); backslash || rest[end+1] == '"' {
		if field, end = c.unescape(rest, backslash); end < 0 {
			return nil, errOpenQuote
		}
	}
	c.p += end + 2
	next := c.text[c.p]
	if c.delimiter != ' ' {
		c.skipPadding()
		next = c.text[c.p]
	}
	newlines := 0
	if bytes.IndexByte(field, '\n') >= 0 {
		newlines = bytes.Count(field, []byte("\n"))
	}
	switch {
	case c.ends(next):
		c.lines += newlines
		return field, nil
	case newlines > 0:
		return nil, errOpenQuote
	case c.delimiter == '\t' && bytes.IndexByte(field, '\t') < 0:
		// Many writers of tab-separated text never quote, so these quotes belong to the field.
		c.p = open
		return c.bare(), nil
	}
	return nil, errAfterQuote
}

// escapes reports whether a backslash and a quote, followed by after, stand for a quote.
func (d dialect) escapes(after []byte) bool {
	line := after[:bytes.IndexByte(after, '\n')+1]
	if after[0] != '"' && !d.ends(after[0]) {
		return true
	}
	// The line's quotes must pair up under the reading that is chosen.
	quotes := bytes.Count(line, []byte(`"`))
	if after[0] == '"' {
		return d.ends(after[1]) && quotes%2 == 1
	}
	return (quotes-bytes.Count(line, []byte(`\"`)))%2 == 1 && quotes%2 == 1 ||
		isBlank(after[0]) && d.pads(after[0]) && d.delimiter != ' ' && !d.ends(bytes.TrimLeft(line, " \t\r")[0])
}

// unescape returns the field that starts rest, and the place of its closing quote or -1.
func (c *cursor) unescape(rest []byte, backslash bool) (field []byte, end int) {
	start := len(c.unescaped)
	for i := 0; i < len(rest)-1; i++ {
		switch b, next := rest[i], rest[i+1]; {
		case backslash && b == '\\' && (next == '"' || next == '\\'), !backslash && b == '"' && next == '"':
			i++
		case b == '"':
			return c.unescaped[start:], i
		}
		c.unescaped = append(c.unescaped, rest[i])
	}
	return nil, -1
}

// cut returns the length of the whole records at the start of whole lines.
func (d dialect) cut(lines []byte) int {
	if bytes.IndexByte(lines, '"') < 0 {
		return len(lines)
	}
	c := cursor{dialect: d, text: lines}
	// A line whose first quote has plain text after it does not start inside a quoted field, or else
	// the parser will report that field. The walk can start there, which keeps this serial step short.
	start := len(wholeLines(lines[:bytes.LastIndexByte(lines, '"')]))
	quote := start + bytes.IndexByte(lines[start:], '"')
	if next := lines[quote+1]; next != '"' && !d.ends(next) && (quote == 0 || lines[quote-1] != '\\') {
		c.p = start
	}
	for c.p < len(lines) {
		start := c.p
		if err := c.record(); errors.Is(err, errOpenQuote) {
			return start
		} else if err != nil {
			break
		}
	}
	return len(lines)
}
