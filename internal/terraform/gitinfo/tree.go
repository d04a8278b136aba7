package gitinfo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// File is one file of a commit.
type File struct {
	// Path is relative to the checkout's root.
	Path string
	// Mode has fs.ModeSymlink for a link, whose content is its target.
	Mode fs.FileMode

	object string
}

// Files lists a commit's files at or under a path that is relative to the checkout's root.
func (r *Repo) Files(ctx context.Context, commit, path string) ([]File, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit, "--", path)
	if err != nil {
		return nil, err
	}
	var files []File
	for entry := range strings.SplitSeq(out, "\x00") {
		head, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(head)
		if len(fields) != 3 || fields[1] != "blob" {
			continue
		}
		mode := fs.FileMode(0o600)
		switch fields[0] {
		case "100755":
			mode = 0o700
		case "120000":
			mode |= fs.ModeSymlink
		}
		files = append(files, File{Path: name, Mode: mode, object: fields[2]})
	}
	return files, nil
}

// Read hands over the content of each file in turn.
func (r *Repo) Read(ctx context.Context, files []File, each func(File, io.Reader) error) error {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, err := r.command(ctx, "cat-file", "--batch")
	if err != nil {
		return err
	}
	var objects strings.Builder
	for _, f := range files {
		objects.WriteString(f.object + "\n")
	}
	cmd.Stdin = strings.NewReader(objects.String())
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := readBatch(bufio.NewReader(out), files, each); err != nil {
		cancel()
		_ = cmd.Wait() // it was stopped; err says why
		return err
	}
	return cmd.Wait()
}

func readBatch(batch *bufio.Reader, files []File, each func(File, io.Reader) error) error {
	for _, f := range files {
		var object string
		content := &io.LimitedReader{R: batch}
		header, _ := batch.ReadString('\n')
		if _, err := fmt.Sscanf(header, "%s blob %d", &object, &content.N); err != nil {
			return fmt.Errorf("git does not have the content of %s", f.Path)
		}
		if err := each(f, content); err != nil {
			return err
		}
		if _, err := batch.Discard(int(content.N) + len("\n")); err != nil {
			return err
		}
	}
	return nil
}
