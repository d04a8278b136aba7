// Package textio reads files as people and their tools save them: in UTF-8,
// UTF-16 or Windows-1252, compressed, or with a wrapper's lines around a JSON document.
package textio

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\ufeff"

// NewReader streams r as UTF-8 without a byte-order mark. Input with no mark passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns data as valid UTF-8 without a byte-order mark. It reads what a browser
// would, which covers PowerShell's UTF-16 and the Windows-1252 that `az` writes on Windows.
//
// Files can be large, so the result may share data's memory: the caller must
// not change data afterwards.
func Decode(data []byte) string {
	if !utf8.Valid(data) {
		// The library looks at only 1024 bytes, and ASCII tells it nothing.
		encoding, _, _ := charset.DetermineEncoding(bytes.TrimLeftFunc(data, func(r rune) bool { return r < utf8.RuneSelf }), "")
		data, _, _ = transform.Bytes(transform.Chain(encoding.NewDecoder(), unicode.UTF8.NewDecoder()), data) // both replace what they cannot decode
	}
	return strings.TrimLeft(unsafe.String(unsafe.SliceData(data), len(data)), bom)
}
