package casefile

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/applylog"
)

// hugeFile is the size from which a file is read only if its name or its start suggests evidence.
const hugeFile = 32 << 20

// sealedExts are the wrappers that tftriage cannot open.
const sealedExts = ".enc .age .gpg .pgp .asc .7z .bz2 .xz .zst .rar .tar .tgz .b64"

// ErrSealed is the error for a file whose name suggests evidence, in a wrapper that cannot be opened.
var ErrSealed = usererr.New("if it is encrypted or packed, put the plain file in its place; else save it as UTF-8", "it is not text, gzip or zip")

// unwrapped returns a name without the endings that compression and encryption add.
func unwrapped(name string) string {
	for hasExt(name, ".gz .zip "+sealedExts) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// IsSealed reports whether a file's name ends in a wrapper that cannot be opened, such as .age.
func IsSealed(name string) bool { return hasExt(textio.UnpackedName(name), sealedExts) }

// SuggestedSource returns the source that a file's name suggests, under any wrapper: "log" for retry.log.gz.
func SuggestedSource(name string) string { return likelyKind(name).role() }

// unpack returns the content of a gzip file or of a zip of one file, and any other data as it is.
func unpack(data []byte) ([]byte, error) {
	if !textio.IsPacked(data) {
		return data, nil
	}
	return textio.ReadAll(bytes.NewReader(data), MaxDocument)
}

// readUnpacked is readFile for a file that may be compressed.
func readUnpacked(fsys fs.FS, name string) ([]byte, error) {
	data, err := readFile(fsys, name)
	if err != nil {
		return nil, err
	}
	return unpack(data)
}

// start is the beginning of a file, once unpacked.
type start struct {
	head []byte
	// size is that of the file as it is stored.
	size int64
	// members names the files of an archive that stays packed.
	members []string
}

func readStart(fsys fs.FS, name string) (start, error) {
	f, size, err := open(fsys, name, MaxLog)
	if err != nil {
		return start{}, err
	}
	defer f.Close()
	s := start{size: size, members: zipMembers(f, size)}
	buffered := bufio.NewReader(f)
	magic, _ := buffered.Peek(4) // an error comes again below
	var r io.Reader = buffered
	// Unpacking a zip holds all of it in memory.
	promising := len(s.members) == 1 && size <= MaxDocument && (s.holds(kindUnknown) || likelyKind(name) != kindUnknown)
	if !applylog.IsZip(magic) || size < hugeFile || promising {
		if r, err = textio.Unpack(r, MaxLog); err != nil {
			return s, withoutPath(err)
		}
	}
	if s.head, err = io.ReadAll(io.LimitReader(r, headSize)); err != nil {
		return s, withoutPath(err)
	}
	if !applylog.IsZip(s.head) {
		s.members = tarMembers(io.LimitReader(io.MultiReader(bytes.NewReader(s.head), r), hugeFile))
	} else if len(s.members) == 1 && (size < hugeFile || promising) {
		s.members = nil // they were the wrapper's
	}
	return s, nil
}

func zipMembers(f fs.File, size int64) (names []string) {
	if at, ok := f.(io.ReaderAt); ok {
		if archive, _ := zip.NewReader(at, size); archive != nil { // most files are no zip
			for _, entry := range archive.File {
				if !entry.FileInfo().IsDir() && !neverInput(entry.Name) {
					names = append(names, entry.Name)
				}
			}
		}
	}
	return names
}

func tarMembers(r io.Reader) (names []string) {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err != nil {
			return names
		}
		names = append(names, header.Name)
	}
}

// holds reports whether an archive has a member with the usual name of evidence, of any kind but the given one.
func (s start) holds(except kind) bool {
	return slices.ContainsFunc(s.members, func(name string) bool {
		k := usualKind(name)
		return k != kindUnknown && k != except && !neverInput(name)
	})
}

// isSavedPlan tells a saved plan from an archive that holds one among other evidence.
func (s start) isSavedPlan() bool {
	return slices.Contains(s.members, SavedPlanFile) && slices.Contains(s.members, "tfstate")
}

// unrelated reports whether a file is large and shows no sign of being evidence, so that it is not worth reading.
func (s start) unrelated(name string) bool {
	if s.size < hugeFile || likelyKind(name) != kindUnknown || s.holds(kindUnknown) {
		return false
	}
	head := strings.ToLower(textio.Decode(s.head))
	signs := []string{"terraform", "tofu", "azurerm_", "/subscriptions/", "correlationid", "##[", "section_start:"}
	return isBinary(head) || !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(head, sign) })
}

// couldNotOpen reports whether an error hides what a file holds. A pipe, or a file past the limits, holds no evidence.
func couldNotOpen(err error) bool {
	return !errors.Is(err, errNotRegular) && !errors.Is(err, errTooLarge) && !errors.Is(err, fs.ErrNotExist)
}
