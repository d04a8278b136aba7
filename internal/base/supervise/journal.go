package supervise

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/text"
)

// The command's two streams.
const (
	stdout = iota
	stderr
)

// A journal line is a time, a tag and the text, as in a GitLab job's log:
//
//	2026-03-01T03:00:00.000Z 01O azurerm_subnet.app: Creating...
const (
	timeLayout = "2006-01-02T15:04:05.000Z"
	// ownTag marks the lines that give the command and its exit code.
	ownTag = "00O"
)

var (
	tags     = [2]string{"01O", "01E"}
	suffixes = [2]string{".stdout", ".stderr"}
)

// Journal is a command's output, line by line, with times. The command itself writes
// to two files beside it, from which Complete adds what a killed process did not.
type Journal struct {
	path string
	file *os.File
	out  *bufio.Writer
	// outputs are the command's ends of the two files, and inputs are ours.
	outputs, inputs [2]*os.File
	// recorded is how many bytes of each file are in the journal, and skip how many lines after those.
	recorded [2]int64
	skip     [2]int
	last     time.Time
}

// NewJournal starts a journal at path, with the command as its first line. The caller closes it.
func NewJournal(path string, args []string) (_ *Journal, err error) {
	create := func(name string) (*os.File, error) {
		return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	}
	j := &Journal{path: path}
	defer func() {
		if err != nil {
			j.Close()
		}
	}()
	for i, suffix := range suffixes {
		if j.outputs[i], err = create(path + suffix); err != nil {
			return nil, err
		}
	}
	markInUse(j.outputs[stdout])
	if j.file, err = create(path); err != nil {
		return nil, err
	}
	markInUse(j.file)
	j.out = bufio.NewWriter(j.file)
	j.line(time.Now(), ownTag, "+ "+text.Line(text.Shell(args...)))
	return j, errors.Join(j.openInputs(), j.out.Flush())
}

func (j *Journal) openInputs() (err error) {
	for i, suffix := range suffixes {
		if j.inputs[i], err = os.Open(j.path + suffix); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the journal's files. It may be called twice.
func (j *Journal) Close() {
	for _, f := range []*os.File{j.file, j.inputs[stdout], j.inputs[stderr], j.outputs[stdout], j.outputs[stderr]} {
		f.Close()
	}
}

func (j *Journal) line(at time.Time, tag, content string) {
	if at.After(j.last) {
		j.last = at
	}
	fmt.Fprintf(j.out, "%s %s %s\n", j.last.UTC().Format(timeLayout), tag, content)
}

// unread returns what each file holds past an offset, and when it was last written. Standard
// error is measured first, so that no error comes before the output that led to it.
func (j *Journal) unread(from [2]int64) (parts [2]*io.SectionReader, written [2]time.Time) {
	for _, i := range []int{stderr, stdout} {
		size := from[i]
		if info, err := j.inputs[i].Stat(); err == nil {
			size, written[i] = info.Size(), info.ModTime()
		}
		parts[i] = io.NewSectionReader(j.inputs[i], from[i], size-from[i])
	}
	return parts, written
}

// record adds the new lines. An unfinished line waits, unless this is the last call.
func (j *Journal) record(last bool) error {
	parts, written := j.unread(j.recorded)
	before := j.recorded
	for i, part := range parts {
		if part.Size() == 0 {
			continue // as in nearly every call, which should then cost no buffer
		}
		for lines := bufio.NewReader(part); ; {
			line, err := lines.ReadString('\n')
			if line == "" || err != nil && !last {
				break
			}
			j.recorded[i] += int64(len(line))
			if j.skip[i]--; j.skip[i] < 0 {
				j.line(written[i], tags[i], strings.TrimRight(line, "\r\n"))
			}
		}
	}
	err := j.out.Flush()
	if j.file != nil && j.recorded != before {
		_ = j.file.Sync() // against a power cut, where the file system can
	}
	return err
}

// echoTo returns a function that copies what the command has written since its last call.
func (j *Journal) echoTo(out, errs io.Writer) func(bool) {
	var copied [2]int64
	return func(bool) {
		parts, _ := j.unread(copied)
		for i, w := range []io.Writer{out, errs} {
			if size := parts[i].Size(); size > 0 {
				_, _ = io.Copy(w, parts[i]) // the reader may be gone, and the command must go on
				copied[i] += size
			}
		}
	}
}

// end records the exit code, and removes the two files, since the journal now holds them whole.
func (j *Journal) end(exitCode int) error {
	j.line(time.Now(), ownTag, fmt.Sprint("exit status ", exitCode))
	if err := j.out.Flush(); err != nil {
		return err
	}
	j.Close()
	for _, suffix := range suffixes {
		_ = os.Remove(j.path + suffix) // if it stays, Complete finds nothing new in it
	}
	return nil
}

// Running reports whether the command of the journal at path, or its supervisor, still runs.
func Running(path string) bool { return inUse(path + suffixes[stdout]) }

// Complete adds to the journal at path what its command wrote after the supervisor was killed.
// Those lines get the time of their stream's last write. It may be called any number of times.
func Complete(path string) error {
	if inUse(path) {
		return nil // the supervisor is alive, and still writes the journal
	}
	running := Running(path)
	j := &Journal{path: path}
	defer j.Close()
	if err := j.openInputs(); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	kept, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	kept = kept[:bytes.LastIndexByte(kept, '\n')+1]
	for line := range bytes.Lines(kept) {
		stamp, rest, _ := bytes.Cut(line, []byte(" "))
		j.last, _ = time.Parse(timeLayout, string(stamp))
		for i, tag := range tags {
			if bytes.HasPrefix(rest, []byte(tag)) {
				j.skip[i]++
			}
		}
	}
	return safefile.Replace(path, 0o600, func(w io.Writer) error {
		j.out = bufio.NewWriter(w)
		_, _ = j.out.Write(kept) // Flush reports it
		return j.record(!running)
	})
}
