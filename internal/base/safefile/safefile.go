// Package safefile writes files so that a kill or a full disk leaves either the
// whole new file or what was there before.
package safefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"tftriage/internal/base/usererr"
)

const tempPrefix = ".tftriage-partial-"

// IsPartial reports whether a file's base name is that of an unfinished write,
// which only a kill leaves behind.
func IsPartial(name string) bool { return strings.HasPrefix(name, tempPrefix) }

// Create writes a new file. If path exists, it is left alone and the error
// matches fs.ErrExist.
func Create(path string, perm fs.FileMode, write func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil {
		return explain(path, fs.ErrExist)
	}
	return publish(path, perm, write, link)
}

// Replace writes a file, in place of the one at path if there is one. A
// symbolic link stays, and its target is replaced.
func Replace(path string, perm fs.FileMode, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return usererr.New("name a file", "cannot write %s: it is a folder or a device", path)
	}
	return publish(path, perm, write, os.Rename)
}

// Bytes returns a write function for Create and Replace that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func publish(path string, perm fs.FileMode, write func(io.Writer) error, move func(from, to string) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, tempPrefix+"*")
	if err != nil {
		return explain(path, err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close()

	buffered := bufio.NewWriterSize(temp, 64<<10)
	err = write(buffered)
	// The buffer remembers a failed write. That distinguishes an error of the disk from an error of the caller's.
	if diskErr := buffered.Flush(); diskErr != nil {
		return explain(path, diskErr)
	}
	if err != nil {
		return err
	}
	// Some shared drives have no modes; the file then stays as private as it can be.
	_ = temp.Chmod(perm)
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return explain(path, err)
	}
	if err := move(temp.Name(), path); err != nil {
		return explain(path, err)
	}
	syncDir(dir)
	return nil
}

// link gives the file its name only if the name is free, in one step.
func link(from, to string) error {
	err := os.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// syncDir makes a new name survive a power cut, on systems that can.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}

// explain names the file that the user asked for, not the temporary one.
func explain(path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	hint := "choose another place; nothing was changed"
	switch {
	case errors.Is(err, fs.ErrExist):
		hint = "choose another name, or move that file away first"
	case errors.Is(err, fs.ErrNotExist):
		hint = fmt.Sprintf("create the folder %s first", filepath.Dir(path))
	case errors.Is(err, syscall.ENOSPC):
		hint = "free some disk space and try again; nothing was changed"
	}
	return usererr.New(hint, "cannot write %s: %w", path, err)
}
