// Package textio turns files as people save them into clean UTF-8: any Unicode
// encoding, byte-order marks, and a wrapper's lines around a JSON document.
package textio

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const (
	bom = "\ufeff"
	// sniffSize is how many bytes tell an encoding that has no byte-order mark.
	sniffSize = 512
)

// NewReader streams r as UTF-8 without a byte-order mark. Input that is neither
// UTF-16 nor UTF-32 passes unchanged, valid or not.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF {
		// Peek consumes the error, and a reader need not repeat it.
		buffered = bufio.NewReader(io.MultiReader(bytes.NewReader(head), failing{err}))
	}
	if wide := detect(head); wide != nil {
		buffered = bufio.NewReader(transform.NewReader(buffered, wide.NewDecoder()))
	}
	if mark, err := buffered.Peek(len(bom)); string(mark) == bom {
		_, _ = buffered.Discard(len(bom)) // just peeked
	} else if err != nil && err != io.EOF {
		return io.MultiReader(bytes.NewReader(mark), failing{err})
	}
	return buffered
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// Decode returns data as valid UTF-8 without a byte-order mark. Bytes that are
// not Unicode are read as Windows-1252, which is what Windows calls ANSI.
//
// Files can be large, so the result may share data's memory: the caller must
// not change data afterwards.
func Decode(data []byte) string {
	if wide := detect(data[:min(len(data), sniffSize)]); wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // it replaces what it cannot decode
	} else if !utf8.Valid(data) {
		data = fromANSI(data)
	}
	return strings.TrimLeft(unsafe.String(unsafe.SliceData(data), len(data)), bom)
}

// fromANSI keeps the valid sequences, since a file may be joined from two sources.
func fromANSI(data []byte) []byte {
	out := make([]byte, 0, len(data)+len(data)/16)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out, data = utf8.AppendRune(out, r), data[size:]
	}
	return out
}

// detect returns the UTF-16 or UTF-32 encoding of the text that starts with
// head, or nil. The encoding leaves the byte-order mark in place.
func detect(head []byte) encoding.Encoding {
	// Text that is mostly ASCII has its zero bytes in fixed columns.
	var zeros [4]int
	for i, b := range head {
		if b == 0 {
			zeros[i%4]++
		}
	}
	mostly := func(column int) bool { return zeros[column] > (len(head)-column+3)/4/2 }
	marked := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case marked(bom):
		return nil
	case marked("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case marked("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case marked("\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case marked("\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	switch [4]bool{mostly(0), mostly(1), mostly(2), mostly(3)} {
	case [4]bool{false, true, true, true}:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case [4]bool{true, true, true, false}:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case [4]bool{false, true, false, true}:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case [4]bool{true, false, true, false}:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
