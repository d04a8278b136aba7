package runs

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"tftriage/internal/base/safefile"
	"tftriage/internal/casefile"
)

const (
	// smallArtifact is the size up to which an artifact is looked into whatever its name.
	smallArtifact = 20 << 20
	maxArtifacts  = 40
	maxMembers    = 500
)

// artifact is a zip to look into, or a single file.
type artifact struct {
	name, url string
	// size is zero where the service does not say.
	size    int64
	expired bool
	// single is true of a plain file, as opposed to a zip. A run need not have it, so its absence gets no note.
	single bool
}

var (
	evidenceName = regexp.MustCompile(`(?i)plan|terraform|tofu|terragrunt|tftriage|errored|state|context|evidence|apply|(^|[^a-z])tf`)
	// evidence matches the files that are unpacked: plans, contexts, unsaved states, logs, and what `tftriage run` saves.
	evidence = regexp.MustCompile(`(?i)plan|errored\.tfstate|^tftriage-context|^context\.yaml$|^exit-code$|\.(out|log|jsonl)(\.\w+)?$`)
)

// downloadArtifacts unpacks the files that may be evidence. A failed download only adds a note, since the log also prints the
// plan and says whether a state was left unsaved.
func (r *Run) downloadArtifacts(ctx context.Context, c *client, dir string) {
	r.Artifacts = dir
	count := 0
	for i, a := range r.artifacts {
		if !evidenceName.MatchString(a.name) && (a.size > smallArtifact || a.expired) {
			continue
		}
		err := errGone
		if count++; count > maxArtifacts {
			err = fmt.Errorf("only %d artifacts are read", maxArtifacts)
		} else if !a.expired {
			err = a.download(ctx, c, filepath.Join(dir, fmt.Sprintf("%02d-%s", i+1, fileName(a.name))))
		}
		if err != nil && (!a.single || !errors.Is(err, errGone)) {
			r.Notes = append(r.Notes, fmt.Sprintf("The artifact %q was not read: %v.", a.name, err))
		}
	}
}

func (a artifact) download(ctx context.Context, c *client, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file := dir + ".download"
	if a.single {
		file = filepath.Join(dir, a.name)
	}
	err := c.get(ctx, a.url, "*/*", func(body io.Reader) error {
		return safefile.Create(file, 0o600, func(w io.Writer) error {
			_, err := copyWithin(w, body, casefile.MaxDocument)
			return err
		})
	})
	if err != nil || a.single {
		return err
	}
	defer os.Remove(file)
	return unzip(file, dir)
}

func unzip(file, dir string) error {
	archive, err := zip.OpenReader(file)
	if archive == nil {
		return fmt.Errorf("it cannot be unpacked: %w", err)
	}
	defer archive.Close()
	room, members := int64(casefile.MaxDocument), 0
	for _, member := range archive.File {
		name := strings.ReplaceAll(member.Name, `\`, "/")
		if !member.Mode().IsRegular() || !filepath.IsLocal(name) || !evidence.MatchString(path.Base(name)) || strings.Contains("/"+name, "/.terraform/") {
			continue
		}
		if members++; members > maxMembers {
			return fmt.Errorf("only %d of its files are read", maxMembers)
		}
		n, err := extract(member, filepath.Join(dir, filepath.FromSlash(name)), room)
		if err != nil {
			return err
		}
		room -= n
	}
	return nil
}

func extract(member *zip.File, target string, room int64) (n int64, err error) {
	content, err := member.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return 0, err
	}
	err = safefile.Create(target, 0o600, func(w io.Writer) (err error) {
		n, err = copyWithin(w, content, room)
		return err
	})
	return n, err
}

func (r *Run) noteUnlisted(err error) {
	if err != nil && !errors.Is(err, errGone) {
		r.Notes = append(r.Notes, fmt.Sprintf("The run's artifacts could not be listed: %v.", err))
	}
}
