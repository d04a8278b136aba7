package textio

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"strings"

	"tftriage/internal/base/usererr"
)

const (
	gzipMagic = "\x1f\x8b\x08"
	zipMagic  = "PK\x03\x04"
	// maxLayers allows for a CI system that zips an artifact that was already compressed.
	maxLayers = 3
)

// ErrTooLarge is the cause when a file, once unpacked, is larger than the caller's limit.
var ErrTooLarge = errors.New("it is larger than the limit")

// IsPacked reports whether a file that starts with head is in gzip or zip format.
func IsPacked(head []byte) bool {
	return bytes.HasPrefix(head, []byte(gzipMagic)) || bytes.HasPrefix(head, []byte(zipMagic))
}

// UnpackedName returns a file's name without .gz or .zip at its end.
func UnpackedName(name string) string {
	for ext := path.Ext(name); strings.EqualFold(ext, ".gz") || strings.EqualFold(ext, ".zip"); ext = path.Ext(name) {
		name = strings.TrimSuffix(name, ext)
	}
	return name
}

// Unpack streams the content of a gzip file, or of a zip that holds one file.
// Anything else passes unchanged, including a zip of several files such as a
// saved plan. A read past limit bytes fails with ErrTooLarge.
func Unpack(r io.Reader, limit int64) (io.Reader, error) {
	for range maxLayers {
		buffered := bufio.NewReader(&bounded{r, limit, limit})
		head, err := buffered.Peek(len(zipMagic))
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case !IsPacked(head):
			return buffered, nil
		case string(head) != zipMagic:
			r, err = gzip.NewReader(buffered)
		default:
			data, readErr := io.ReadAll(buffered)
			if readErr != nil {
				return nil, readErr
			}
			only := onlyFile(data)
			if only == nil {
				return bytes.NewReader(data), nil
			}
			r, err = only.Open()
		}
		if err != nil {
			return nil, damaged(err)
		}
		r = unpacking{r}
	}
	return &bounded{r, limit, limit}, nil
}

// ReadAll returns all that Unpack would stream.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	r, err := Unpack(r, limit)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// onlyFile returns the file of a zip that holds exactly one, not counting what macOS adds.
func onlyFile(data []byte) *zip.File {
	archive, _ := zip.NewReader(bytes.NewReader(data), int64(len(data))) // the caller knows what a broken zip was meant to be
	if archive == nil {
		return nil
	}
	var only *zip.File
	for _, f := range archive.File {
		if f.FileInfo().IsDir() || strings.HasPrefix(f.Name, "__MACOSX/") || path.Base(f.Name) == ".DS_Store" {
			continue
		}
		if only != nil {
			return nil
		}
		only = f
	}
	return only
}

func damaged(err error) error {
	return usererr.New("download it again, or unpack it yourself", "it is compressed, and could not be unpacked: %w", err)
}

// unpacking explains a decompressor's errors.
type unpacking struct{ io.Reader }

func (u unpacking) Read(b []byte) (int, error) {
	n, err := u.Reader.Read(b)
	if err != nil && !errors.Is(err, io.EOF) && usererr.Hint(err) == "" {
		err = damaged(err)
	}
	return n, err
}

// bounded fails at its limit, where io.LimitReader would end as if the file were whole.
type bounded struct {
	r           io.Reader
	limit, left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, usererr.New("give only the part that covers the failed run", "%w of %d MiB", ErrTooLarge, b.limit>>20)
	}
	return n, err
}
