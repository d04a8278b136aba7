package casefile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"tftriage/internal/azure/export"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

// headSize is how much of a file is read to tell what it is.
const headSize = 64 << 10

var errChanged = errors.New("it has changed since it was stored")

// read fills in the file's content, or its error. It touches nothing but f, so files are read concurrently.
func (l *loader) read(f *file) {
	switch {
	case f.skip:
	case f.entry != nil:
		f.err = l.readListed(f)
	default:
		f.err = l.readAdded(f)
	}
}

// readListed verifies a file of the manifest, and reads it in its role.
func (l *loader) readListed(f *file) error {
	f.kind = kindOfRole(f.Role)
	info, err := fs.Stat(l.fsys, f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the manifest lists it, and it is missing")
	case err != nil:
		return withoutPath(err)
	case f.SHA256 != "" && info.Size() < f.entry.Size:
		return fmt.Errorf("it is truncated, to %d of %d bytes", info.Size(), f.entry.Size)
	case f.SHA256 != "" && info.Size() > f.entry.Size:
		return errChanged
	case f.Role == "":
		return l.readAdded(f)
	case f.kind == kindUnknown:
		sum, err := digestFile(l.fsys, f.Path)
		if err != nil {
			return err
		}
		return f.verify(sum)
	}
	s, err := readStart(l.fsys, f.Path)
	if err != nil {
		return err
	}
	if f.kind == kindLog && !applylog.IsZip(s.head) {
		return l.streamLog(f)
	}
	return l.readWhole(f, f.kind)
}

func (f *file) verify(sum string) error {
	if f.SHA256 != "" && f.SHA256 != sum {
		return errChanged
	}
	f.SHA256 = sum
	return nil
}

// readAdded recognises a file that a person added. One that is no evidence gives no error.
func (l *loader) readAdded(f *file) error {
	s, err := readStart(l.fsys, f.Path)
	switch likely := likelyKind(f.Path); {
	case err != nil:
		if f.kind = likely; couldNotOpen(err) {
			return err
		}
		return unlessUnknown(likely, err)
	case s.unrelated(f.Path):
		return nil
	case !s.isSavedPlan() && (s.holds(kindLog) || !applylog.IsZip(s.head) && s.holds(kindUnknown)):
		return usererr.New("unpack it into the case, and move the archive out", "it is an archive with evidence in it")
	}
	err = l.recognise(f, s)
	if f.kind == kindUnknown && IsSealed(f.Path) {
		f.kind = likelyKind(f.Path)
		return unlessUnknown(f.kind, ErrSealed)
	}
	return err
}

func (l *loader) recognise(f *file, s start) error {
	likely, name, size := likelyKind(f.Path), unwrapped(f.Path), s.size
	text := textio.Decode(s.head)
	marked := markedKind(text)
	switch {
	case applylog.IsZip(s.head):
	case hasExt(name, ".md .html .sh .ps1 .py"):
		return nil
	case isBinary(text):
		f.kind = likely
		return unlessUnknown(f.kind, ErrSealed)
	case marked == kindUnknown && likely != kindLock && (applylog.Sniff(s.head) || likely == kindLog || len(s.head) == headSize && hasExt(name, ".txt .out")):
		if err := l.streamLog(f); f.kind == kindLog {
			return err
		}
		fallthrough
	default:
		if size > largeFile && marked == kindUnknown && (likely == kindUnknown || likely == kindLog) && !mayHoldData(text) {
			return nil
		}
	}
	if size > MaxDocument {
		f.kind = cmp.Or(marked, likely)
		return unlessUnknown(f.kind, tooLarge(MaxDocument))
	}
	err := l.readWhole(f, kindUnknown)
	if err != nil && f.kind == kindUnknown {
		f.kind = cmp.Or(marked, likely)
		if errors.Is(err, errUnrecognised) || f.kind == kindLog {
			f.kind = usualKind(f.Path)
		}
	}
	return unlessUnknown(f.kind, err)
}

func unlessUnknown(k kind, err error) error {
	if k == kindUnknown {
		return nil
	}
	return err
}

// isBinary reports whether a file's start is not text. Text may have a stray zero byte, or zero bytes that pad its end.
func isBinary(head string) bool {
	return strings.Count(strings.TrimRight(head[:min(len(head), 512)], "\x00"), "\x00") > 2
}

// mayHoldData tells from the start of a large file whether to read the rest.
func mayHoldData(head string) bool {
	_, notJSON := textio.Documents(head)
	_, noTable := export.FromText(head)
	return !errors.Is(notJSON, textio.ErrNotJSON) || !errors.Is(noTable, export.ErrNoTable)
}

// needsDigest reports whether a file's digest will be compared with anything.
func (l *loader) needsDigest() bool { return l.manifest != nil && len(l.manifest.Rounds) > 0 }

// streamLog reads a log. Unless the file's name says that it is a log, it counts as one only if it shows an apply.
func (l *loader) streamLog(f *file) error {
	promised := f.kind == kindLog || usualKind(f.Path) == kindLog
	r, _, err := open(l.fsys, f.Path, MaxLog)
	if err != nil {
		return err
	}
	defer r.Close()
	hash, source := sha256.New(), io.Reader(r)
	if f.entry != nil {
		source = io.TeeReader(r, hash)
	}
	var log *model.ApplyLog
	plain, err := textio.Unpack(source, MaxLog)
	if err == nil {
		log, err = applylog.Read(plain)
	}
	// A log that breaks off with an error is not the same as a file that is no log.
	broken := err != nil && !errors.Is(err, applylog.ErrNotALog) && likelyKind(f.Path) == kindLog && unwrapped(f.Path) != f.Path
	if promised || broken || err == nil && (len(log.Operations) > 0 || len(log.Failures) > 0 || log.Succeeded || log.Plan != nil) {
		f.kind, f.log = kindLog, log
	}
	if f.entry != nil {
		_, drainErr := io.Copy(io.Discard, source)
		err = cmp.Or(drainErr, f.verify(hex.EncodeToString(hash.Sum(nil))), err)
	}
	return err
}

// readWhole reads a file into memory, and parses it as the given kind or as what it turns out to be.
func (l *loader) readWhole(f *file, expected kind) error {
	data, err := readFile(l.fsys, f.Path)
	if err != nil {
		return err
	}
	// A saved plan's digest is compared with the frozen one.
	if f.entry != nil || l.needsDigest() || applylog.IsZip(data) {
		if err := f.verify(digest(data)); err != nil {
			return err
		}
	}
	if data, err = unpack(data); err != nil {
		return err
	}
	if applylog.IsZip(data) {
		return f.parseZip(data, cmp.Or(expected, usualKind(f.Path)))
	}
	return f.parseText(textio.Decode(data), expected, f.Path)
}

// parseZip reads a saved plan, or the archive of logs that a CI system offers.
func (c *content) parseZip(data []byte, expected kind) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	// The first entry's name follows its header, and is there even if the end is lost.
	if err != nil && (expected == kindPlan || bytes.Contains(data[:min(len(data), 64)], []byte(SavedPlanFile))) ||
		err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == SavedPlanFile }) {
		return c.parseSavedPlan(data)
	}
	if err != nil || expected != kindUnknown && expected != kindLog {
		return usererr.New("unpack it into the case", "%w: it is a zip archive", errUnrecognised)
	}
	log, err := applylog.ReadZip(bytes.NewReader(data), int64(len(data)))
	if expected == kindUnknown && (err != nil || len(log.Operations)+len(log.Failures) == 0) {
		return errUnrecognised
	}
	c.kind, c.log = kindLog, log
	return err
}
