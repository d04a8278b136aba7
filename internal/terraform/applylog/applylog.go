// Package applylog reads the output of terraform apply or tofu apply, as a
// pipeline stores it or a person pastes it.
//
// A log passes through four layers, each of which knows only the one before:
//
//	lines   physical lines, without colour, glued where a terminal broke them
//	prefix  what a pipeline or Terragrunt put in front: time, job, unit
//	parser  progress lines, error blocks and markers, into each unit's attempts
//	finish  each error's resource, cause and stage; the attempts, sorted into applies
//
// Package printed reads the plan, and package commands the command lines.
//
// The input is streamed, and what is kept of it is bounded.
package applylog

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// MaxSize is the size in bytes of the largest log that is read.
const MaxSize = 2 << 30

const defaultMemory = 256 << 20

var (
	// ErrTooLarge is the error for a log past MaxSize.
	ErrTooLarge = usererr.New("keep only the apply step's part of the log", "the log is larger than the limit of 2 GiB")
	// ErrNotALog is the error for input that holds none of Terraform's output.
	ErrNotALog = usererr.New("give the raw log of the step that ran the apply, from its start",
		"no output of Terraform or OpenTofu was found in it")
)

// Reader reads logs. Its zero value is ready to use.
type Reader struct {
	// Memory limits the bytes of operations and errors that are kept; 0 means 256 MiB. Past the limit the oldest are dropped,
	// and ApplyLog.Omitted counts them.
	Memory int

	maxSize int64
}

// Read reads a log in any encoding, with the default bound on memory.
func Read(r io.Reader) (*model.ApplyLog, error) { return Reader{}.Read(r) }

// Read reads a log in any encoding.
func (rd Reader) Read(r io.Reader) (*model.ApplyLog, error) {
	p := rd.newParser()
	if err := p.read(r); err != nil {
		return nil, err
	}
	return p.finish()
}

// Sniff reports whether head, the first bytes of a file, is the start of a log.
func Sniff(head []byte) bool {
	text := textio.Decode(head)
	if holdsDocument(text) {
		return false
	}
	p := Reader{}.newParser()
	p.window(text)
	_, err := p.finish()
	return err == nil || p.pipeline
}

// holdsDocument reports whether text is a plan or a state, perhaps saved with a wrapper's log lines around it.
func holdsDocument(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, "{ \t")
		if strings.HasPrefix(line, `"format_version"`) || strings.HasPrefix(line, `"lineage"`) {
			return true
		}
	}
	return false
}

// limited returns ErrTooLarge once its budget of bytes is spent. io.LimitReader would return io.EOF, as if the log were whole.
type limited struct {
	r    io.Reader
	left *int64
}

func (l limited) Read(b []byte) (int, error) {
	n, err := l.r.Read(b)
	if *l.left -= int64(n); *l.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}

const windowSize = 1 << 20

// read feeds the parser windows of whole lines. A line longer than a window loses its tail.
func (p *parser) read(raw io.Reader) error {
	r := textio.NewReader(limited{raw, &p.left})
	var buf bytes.Buffer
	overlong := false
	for {
		_, err := io.CopyN(&buf, r, int64(windowSize-buf.Len()))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if overlong {
			end := bytes.IndexAny(buf.Bytes(), "\r\n")
			if overlong = end < 0; overlong {
				end = buf.Len()
			}
			buf.Next(end)
		}
		if err != nil {
			p.parseWaiting()
			p.window(buf.String())
			return nil
		}
		if buf.Len() < windowSize {
			continue
		}
		end := bytes.LastIndexByte(buf.Bytes(), '\n') + 1
		if end == 0 {
			end = bytes.LastIndexByte(buf.Bytes(), '\r') + 1
		}
		if overlong = end == 0; overlong {
			end = buf.Len()
		}
		p.offer(string(buf.Next(end)))
	}
}
