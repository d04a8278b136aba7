package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

// keep bounds what is kept of a log: room for about 50,000 operations.
const keep = 28 << 20

// maxPipedZip bounds an archive on standard input, which has to be held in memory.
const maxPipedZip = 32 << 20

// ReadFile reads a log, a zip archive of logs, or the folder that such an archive was unpacked into.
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

// ReadJobs reads the logs of a run's jobs, oldest first.
func ReadJobs(logs []applylog.JobLog) (*model.ApplyLog, error) {
	return applylog.Reader{Memory: keep}.ReadJobs(logs)
}

func readFile(f *os.File) (*model.ApplyLog, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return readFolder(os.DirFS(f.Name()))
	case info.Size() > applylog.MaxSize:
		return nil, applylog.ErrTooLarge
	}
	head := make([]byte, 4)
	if n, _ := f.ReadAt(head, 0); info.Mode().IsRegular() && applylog.IsZip(head[:n]) {
		return applylog.Reader{Memory: keep}.ReadZip(f, info.Size())
	}
	return Read(f)
}

func readFolder(folder fs.FS) (*model.ApplyLog, error) {
	log, err := applylog.Reader{Memory: keep}.ReadFolder(folder)
	if errors.Is(err, applylog.ErrNotALog) {
		return nil, usererr.New("name the log itself; `tftriage diagnose` reads a whole case", "no .log, .txt or .jsonl file in this folder holds Terraform's output")
	}
	return log, err
}

// Read reads a log or a zip archive of logs from a stream, which may be compressed with gzip.
func Read(r io.Reader) (*model.ApplyLog, error) {
	const tarMagicAt = 257
	in := bufio.NewReader(r)
	if head, _ := in.Peek(4); textio.IsPacked(head) && !applylog.IsZip(head) {
		unpacked, err := textio.Unpack(in, applylog.MaxSize)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(unpacked)
	}
	switch head, err := in.Peek(tarMagicAt + len("ustar")); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, usererr.New("download the job's raw log again", "it is empty")
	case err == nil && bytes.HasSuffix(head, []byte("ustar")):
		return nil, usererr.New("unpack it and give the log; for a bundle, run `tftriage diagnose FILE`", "it is a tar archive")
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
