package incident

import (
	"cmp"
	"path"
	"sync"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// Session is an incident that a front end keeps open while the case grows.
// Load, Switch, Attest, Difference, Views, Write and SaveTicks must be called one at a time. The other
// methods may run beside any call.
type Session struct {
	// Keys opens the encrypted artifacts of a run. It must not prompt, since the front end has the terminal.
	Keys Keys

	options collect.Options
	version string

	// in is used only by the methods that never overlap.
	in *Incident
	// fresh is true of an incident that was opened just now, and need not be read again.
	fresh bool

	downloading sync.Mutex
	downloads   map[string]collect.Options

	// mu guards what follows.
	mu sync.Mutex
	// dir is the case's folder, once there is one that can be added to.
	dir         string
	loaded      *model.Case
	stamp       string
	corrections Corrections
	// removers delete the session's temporary files.
	removers []func()
	// switched is true once the session is not about the command line's case any more.
	switched bool
}

// Snapshot is a case at one moment. Everything in it is masked.
type Snapshot struct {
	Path      string
	Diagnosis *model.Diagnosis
	// ReadOnly says why nothing can be added to the case. It is "" for a case that can be added to.
	ReadOnly string
	// CollectedAt is zero for a case that a person filled by hand.
	CollectedAt time.Time
	// Locked is true where the state is locked. A bare lease has no LockID.
	Locked bool
	LockID string
	// Held names the files that the case has of each source.
	Held map[model.Source]string
	// StackDir is "" for a case that a person filled by hand.
	StackDir string
	// Closed is the incident's record, once it has recovered.
	Closed *report.Record
	// Ticks identifies the steps that a person ticked off.
	Ticks []string
}

// NewSession returns the session of an open incident or, where in is nil, of
// the one that a collection with these options will make. A bundle names
// version as the tool that wrote it.
func NewSession(in *Incident, options collect.Options, version string) *Session {
	s := &Session{in: in, fresh: in != nil, options: options, version: version, loaded: &model.Case{}, downloads: map[string]collect.Options{}}
	if in != nil && in.Writable() {
		s.dir = in.Path
	}
	return s
}

func (s *Session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Session) removeOnClose(remove func()) {
	s.locked(func() { s.removers = append(s.removers, remove) })
}

// Close removes the session's temporary files. No other method may be running.
func (s *Session) Close() {
	for _, remove := range s.removers {
		remove()
	}
}

// Load reads the case as it is now. Before the first collection the snapshot has no diagnosis.
func (s *Session) Load() (Snapshot, error) {
	var dir string
	var err error
	s.locked(func() { dir, s.stamp = s.dir, folderStamp(s.dir) })
	switch {
	case s.fresh:
		s.fresh = false
	case s.in != nil:
		err = s.in.Reload()
	case dir == "":
		return Snapshot{}, nil
	default:
		s.in, err = s.open()
	}
	if err != nil {
		return Snapshot{Path: dir}, err
	}
	c := s.in.evidence
	s.locked(func() { s.loaded = c })
	snapshot := Snapshot{Path: cmp.Or(s.in.Path, c.Name), Diagnosis: s.in.Diagnose(), Held: held(c), StackDir: s.in.StackDir()}
	if snapshot.Diagnosis.Progress == model.Recovered {
		snapshot.Closed = s.in.Record()
	}
	if c.Collection != nil {
		snapshot.CollectedAt = c.Collection.StartedAt
	}
	if c.Lock != nil && c.Lock.Held {
		snapshot.Locked, snapshot.LockID = true, c.Lock.ID
	}
	switch {
	case s.in.Writable():
		snapshot.Ticks = readTicks(dir)
	case s.in.Path == "":
		snapshot.ReadOnly = "This is a recorded demo, and read-only. Run tftriage in a stack's folder for a case of your own."
	default:
		snapshot.ReadOnly = "A bundle is read-only. To carry on, " + s.in.carryOn() + "."
	}
	return snapshot, nil
}

// Switch makes the session that of another of the user's cases or, with no name, of a case that is yet to be collected.
func (s *Session) Switch(name string) (err error) {
	var in *Incident
	dir := ""
	if name != "" {
		if in, err = Open(shortName(name, s.options.Env), OpenOptions{Env: s.options.Env}); err != nil {
			return err
		}
		dir = in.Path
	}
	s.in, s.fresh = in, in != nil
	// The command line was about the case that was open before.
	s.locked(func() { s.dir, s.loaded, s.corrections, s.switched = dir, &model.Case{}, Corrections{}, true })
	return nil
}

// given returns the options of the command line, as far as they apply to the case that is open.
func (s *Session) given() collect.Options {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.switched {
		return collect.Options{Env: s.options.Env}
	}
	return s.options
}

// open reads the case anew.
func (s *Session) open() (*Incident, error) {
	var name string
	s.locked(func() { name = s.dir })
	return Open(shortName(name, s.options.Env), OpenOptions{Env: s.options.Env})
}

// Changed reports whether something was added to the case since Load.
func (s *Session) Changed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return folderStamp(s.dir) != s.stamp
}

// held names the files that the case has of each source.
func held(c *model.Case) map[model.Source]string {
	have := map[model.Source]string{}
	for _, f := range c.Files {
		source := model.Source(f.Role)
		if f.Role == casefile.RoleSavedPlan {
			source = model.SourcePlan
		}
		switch {
		case source == model.SourceConfig:
			have[source] = casefile.ConfigDir + "/"
		case have[source] == "":
			have[source] = path.Base(f.Path)
		default:
			have[source] += ", " + path.Base(f.Path)
		}
	}
	return have
}

// Cases lists the user's cases, newest first.
func (s *Session) Cases() []CaseSummary { return Cases(s.options.Env) }
