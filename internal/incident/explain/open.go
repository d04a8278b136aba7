package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

// keep bounds what is kept of a log: room for about 50,000 operations.
const keep = 28 << 20

// maxPipedZip bounds an archive on standard input, which has to be held in memory.
const maxPipedZip = 32 << 20

// ReadFile reads a log, or a zip archive of logs.
func ReadFile(path string) (*model.ApplyLog, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererr.New("check the path, or pipe the log into `tftriage explain -`", "%s does not exist", path)
	} else if err != nil {
		return nil, usererr.New("check the file's permissions", "%w", err)
	}
	defer f.Close()
	log, err := readFile(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return log, nil
}

func readFile(f *os.File) (*model.ApplyLog, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, usererr.New("name the log inside it; `tftriage diagnose` reads a whole case", "it is a folder, not a log")
	case info.Size() > applylog.MaxSize:
		return nil, applylog.ErrTooLarge
	}
	head := make([]byte, 4)
	if n, _ := f.ReadAt(head, 0); info.Mode().IsRegular() && applylog.IsZip(head[:n]) {
		return applylog.Reader{Memory: keep}.ReadZip(f, info.Size())
	}
	return Read(f)
}

// Read reads a log, or a zip archive of logs, from a stream.
func Read(r io.Reader) (*model.ApplyLog, error) {
	in := bufio.NewReader(r)
	head, _ := in.Peek(4)
	switch {
	case len(head) == 0:
		return nil, usererr.New("download the job's raw log again", "it is empty")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return nil, usererr.New("for a log, run `gzip -dc FILE | tftriage explain -`; for a bundle, `tftriage diagnose FILE`", "it is compressed with gzip")
	case !applylog.IsZip(head):
		return applylog.Reader{Memory: keep}.Read(in)
	}
	archive, err := io.ReadAll(io.LimitReader(in, maxPipedZip+1))
	if err != nil {
		return nil, err
	}
	if len(archive) > maxPipedZip {
		return nil, usererr.New("save it, and give its path", "an archive on standard input can be 32 MiB at most")
	}
	return applylog.Reader{Memory: keep}.ReadZip(bytes.NewReader(archive), int64(len(archive)))
}
