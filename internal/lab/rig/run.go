package rig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/lab/standin"
)

// The files that a run leaves in the checkout.
const (
	PlanFile = "tfplan"
	LogFile  = "apply.log"
)

// Init initialises the stack and commits it.
func (s *Stack) Init() error {
	if err := s.Terraform("init", "-no-color").Err(); err != nil {
		return err
	}
	_, err := s.Commit("Start the stack")
	return err
}

// Baseline applies the checkout as it stands, and makes that run two days old.
func (s *Stack) Baseline(args ...string) error {
	if _, err := s.Commit("Deploy the baseline"); err != nil {
		return err
	}
	defer s.Lab.Age(48 * time.Hour)
	return s.Terraform(append([]string{"apply", "-no-color", "-auto-approve"}, args...)...).Err()
}

// Plan commits the checkout and saves its plan as PlanFile.
func (s *Stack) Plan(args ...string) error {
	if _, err := s.Commit("Change the stack"); err != nil {
		return err
	}
	return s.Terraform(append([]string{"plan", "-no-color", "-out=" + PlanFile}, args...)...).Err()
}

// Apply applies PlanFile under the given faults, which stay in force, and writes LogFile. When
// a Hang or Stall fault strikes, the apply is killed, after the fault's own Then has returned.
func (s *Stack) Apply(faults ...standin.Fault) (Result, error) {
	return s.ApplyWith([]string{"-no-color"}, faults...)
}

// ApplyWith is Apply with flags for the tool.
func (s *Stack) ApplyWith(flags []string, faults ...standin.Fault) (Result, error) {
	struck := make(chan struct{}, 1)
	for _, f := range faults {
		if then := f.Then; f.Kind == standin.Hang || f.Kind == standin.Stall {
			f.Then = func() {
				if then != nil {
					then()
				}
				select {
				case struck <- struct{}{}:
				default:
				}
			}
		}
		s.Lab.Inject(f)
	}
	p := s.Start(append(append([]string{"apply"}, flags...), PlanFile)...)
	select {
	case <-struck:
		p.Kill()
		s.NewProvider()
	case <-p.Done():
	}
	r := p.Wait()
	return r, s.Write(LogFile, r.Output)
}

// Converged returns nil if a fresh plan is empty.
func (s *Stack) Converged() error {
	return s.Terraform("plan", "-no-color", "-detailed-exitcode").Err()
}

// Fingerprint maps every file of the checkout, and every blob, to a digest of all that a write
// could change.
func (s *Stack) Fingerprint() (map[string]string, error) {
	prints := map[string]string{}
	for _, name := range s.Lab.BlobNames() {
		b, _ := s.Lab.Blob(name)
		prints["blob "+name] = fmt.Sprintf("%x %s %s %v", sha256.Sum256(b.Data), b.ETag, b.LeaseID, b.Metadata)
	}
	err := filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			prints[path] = "not a regular file"
			return err
		}
		data, err := os.ReadFile(path)
		prints[path] = fmt.Sprintf("%x", sha256.Sum256(data))
		return err
	})
	return prints, err
}

// Checkpoint is a stack and its stand-in at one moment.
type Checkpoint struct {
	World standin.Snapshot
	// Dir is a copy of the checkout.
	Dir string
}

// Save copies the checkout into dir, which must not exist, and takes a snapshot of the stand-in.
func (s *Stack) Save(dir string) (Checkpoint, error) {
	return Checkpoint{World: s.Lab.Snapshot(), Dir: dir}, CopyTree(s.Dir, dir)
}

// Restore puts the checkout and the stand-in back to a checkpoint, which may be another stack's.
func (s *Stack) Restore(c Checkpoint) error {
	if err := os.RemoveAll(s.Dir); err != nil {
		return err
	}
	return errors.Join(CopyTree(c.Dir, s.Dir), s.Lab.Restore(c.World))
}

// CopyTree copies a folder with its links and its times, from which a run's window is read.
func CopyTree(from, to string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chtimes(filepath.Join(to, path[len(from):]), info.ModTime(), info.ModTime())
	})
}

// ImportBlock is the HCL that imports id at an address.
func ImportBlock(address, id string) string {
	return fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", address, id)
}
