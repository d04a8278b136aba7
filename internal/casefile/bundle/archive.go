package bundle

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"tftriage/internal/base/usererr"
)

// A source yields the files of a bundle in turn, by their paths inside it. It may be read more than once.
type source func(visit func(path string, size int64, content io.Reader) error) error

// errStop ends a reading early.
var errStop = errors.New("stop")

// archiveSource reads a .tar.gz. It refuses a hostile entry at its header, before any of its content.
func archiveSource(name string, packed *io.SectionReader) source {
	return func(visit func(string, int64, io.Reader) error) error {
		unzipped, err := unzip(name, packed)
		if err != nil {
			return err
		}
		limit := min(maxUnpacked, max(bombSize, packed.Size()*bombRatio))
		// The limit allows for headers and padding, some of which the tar reader skips without reporting.
		stream := io.LimitReader(unzipped, limit+maxEntries*2048)
		archive, last := tar.NewReader(stream), ""
		for count := 0; ; count++ {
			header, err := archive.Next()
			switch {
			case errors.Is(err, io.EOF):
				if _, err := io.CopyN(io.Discard, stream, 1<<20); !errors.Is(err, io.EOF) {
					return cutShort(name, "at its end")
				}
				return nil
			case errors.Is(err, tar.ErrHeader) && count == 0:
				return notABundle(name)
			case err != nil && !errors.Is(err, tar.ErrInsecurePath) && count == 0:
				return cutShort(name, "at its start")
			case err != nil && !errors.Is(err, tar.ErrInsecurePath):
				return cutShort(name, "after "+last)
			case count == maxEntries:
				return refused(name, "it has more than %d entries", maxEntries)
			}
			if limit -= header.Size; limit < 0 {
				return tooLarge(name)
			}
			if last, err = entryPath(name, header); err != nil {
				return err
			}
			if header.Typeflag != tar.TypeReg || isLitter(last) {
				continue
			}
			if err := visit(last, header.Size, archive); err != nil {
				return err
			}
		}
	}
}

// unzip returns the tar in a .tar.gz, or in a file that is one already.
func unzip(name string, packed *io.SectionReader) (io.Reader, error) {
	file := bufio.NewReader(io.NewSectionReader(packed, 0, packed.Size()))
	if start, _ := file.Peek(headSize); !begins(start, gzipMagic) && isTar(start) {
		return file, nil
	}
	unzipped, err := gzip.NewReader(file)
	if errors.Is(err, gzip.ErrHeader) {
		return nil, notABundle(name)
	} else if err != nil {
		return nil, cutShort(name, "at its start")
	}
	return unzipped, nil
}

func entryPath(name string, header *tar.Header) (string, error) {
	inside := strings.TrimSuffix(strings.TrimPrefix(header.Name, "./"), "/")
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader, header.Typeflag == tar.TypeDir && (inside == "" || inside == "."):
	case !isSafePath(inside):
		return "", refused(name, "it holds a path outside itself, %q", header.Name)
	case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
		return "", refused(name, "it holds a link, %q", header.Name)
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
		return "", refused(name, "it holds %q, which is not a plain file", header.Name)
	}
	return strings.TrimPrefix(inside, topFolder+"/"), nil
}

// isLitter reports whether a file manager left the file in an unpacked bundle.
func isLitter(file string) bool {
	base := path.Base(file)
	return !strings.HasPrefix(file, caseDir+"/") && (strings.HasPrefix(base, "._") || base == ".DS_Store" || base == "Thumbs.db")
}

func cutShort(name, where string) error {
	return usererr.New(askAgain, "%s is damaged: it is truncated or corrupt %s", name, where)
}

// folderSource reads a bundle that somebody unpacked.
func folderSource(name string, fsys fs.FS) source {
	return func(visit func(string, int64, io.Reader) error) error {
		return fs.WalkDir(fsys, ".", func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || isLitter(file) {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			if !info.Mode().IsRegular() {
				return refused(name, "it holds %q, which is not a plain file", file)
			}
			f, err := fsys.Open(file)
			if err != nil {
				return err
			}
			defer f.Close()
			return visit(file, info.Size(), f)
		})
	}
}

// digest copies r to w, and returns the size and the SHA-256 of what passed.
func digest(w io.Writer, r io.Reader) (size int64, sum string, err error) {
	h := sha256.New()
	size, err = io.Copy(io.MultiWriter(w, h), r)
	return size, hex.EncodeToString(h.Sum(nil)), err
}
