package bundle

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
)

// How each kind of file begins.
const (
	gzipMagic   = "\x1f\x8b"
	zipMagic    = "PK\x03\x04"
	ageMagic    = "age-encryption.org/"
	armourMagic = "-----BEGIN AGE ENCRYPTED FILE"
	tarMagic    = "ustar"
	tarMagicAt  = 257
	headSize    = 512
)

// Is reports whether path is meant as a bundle: an archive, a file with the name
// of one, or a bundle that was unpacked. Read says what is wrong with it.
func Is(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if info.IsDir() {
		return bytes.Contains(head(filepath.Join(path, manifestFile)), []byte(`"`+formatName+`"`))
	}
	named := slices.Contains([]string{".gz", ".tgz", ".tar", ".age", ".zip"}, strings.ToLower(filepath.Ext(path)))
	return isArchive(head(path)) || named && info.Mode().IsRegular()
}

func isArchive(start []byte) bool {
	return begins(start, gzipMagic) || begins(start, ageMagic) || isTar(start)
}

// isTar reports whether a file is an archive that is not compressed, as some browsers leave a download.
func isTar(start []byte) bool { return len(start) > tarMagicAt && begins(start[tarMagicAt:], tarMagic) }

func begins(start []byte, magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }

// head returns the start of a plain file; nothing for a pipe, whose content reading would use up.
func head(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, headSize))
	return start
}

// noArchive returns the error for a file that should be a bundle and is not. The file's start shows what it is instead.
func noArchive(name string, start []byte) error {
	switch {
	case len(start) == 0:
		return usererr.New("download it again, or "+askAgain, "%s is damaged: it is empty", name)
	case strings.HasPrefix(gzipMagic, string(start)), strings.HasPrefix(ageMagic, string(start)):
		return cutShort(name, "at its start")
	case begins(start, zipMagic):
		return usererr.New("unzip it, and name the bundle or the case folder that it holds; `tftriage explain` reads a zip of logs", "%s is a zip archive, as a pipeline's artifacts are", name)
	case begins(start, armourMagic):
		return usererr.New("decrypt it with `age --decrypt`, and name the result", "%s is in age's ASCII armour, which tftriage does not read", name)
	case begins(bytes.TrimSpace(start), "<"):
		return usererr.New("sign in, and download it again", "%s holds a web page or a server's error in place of a bundle", name)
	}
	return notABundle(name)
}
