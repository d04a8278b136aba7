package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/text"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/scratch"
	"tftriage/internal/terraform/state"
)

// stateSource takes the snapshot, and looks again at the end for another writer.
type stateSource struct {
	*round
	reader backend.Reader
	lock   model.Value
	// plain is the snapshot to plan on: empty for no state, and nil where it could not be read.
	plain []byte
}

// tryTimeout is the time for one try of a request, so that a few fit in a source's time.
func (s *Setup) tryTimeout() time.Duration { return min(s.Options.Timeout/3, 40*time.Second) }

func (s *Setup) openBackend(ctx context.Context) (backend.Reader, error) {
	if s.backendErr != nil {
		return nil, s.backendErr
	}
	return backend.Open(ctx, backend.Target{
		Config: s.backend, Dir: s.workDir, Workspace: s.Checkout.Workspace, Env: s.env, TryTimeout: s.tryTimeout(),
		Runner: func(ctx context.Context, record model.Value, env environ.Env) (backend.Runner, error) {
			spec, err := s.baseSpec()
			if err != nil {
				return nil, err
			}
			spec.VarFiles, spec.Commit, spec.Record, spec.Env = s.Options.VarFiles, "", record, env
			return scratch.New(ctx, spec)
		},
	})
}

// ReadState reads the state and its lock, with no case.
func (s *Setup) ReadState(ctx context.Context) (backend.Snapshot, error) {
	source := stateSource{round: &round{Setup: s}}
	defer source.close()
	return source.read(ctx)
}

func (s *stateSource) close() {
	if s.reader != nil {
		s.reader.Close()
	}
}

func (s *stateSource) snapshot(ctx context.Context) {
	if !s.start(stateSources...) {
		s.plain, _ = s.storedState() // the plans report that there is none
		return
	}
	snapshot, err := s.read(ctx)
	s.storeErrored(ctx, snapshot)
	if err != nil {
		s.update(func() { s.known.State, s.collection.StateAtEnd = nil, nil })
		s.fail(err, stateSources...)
		return
	}
	s.storeLock(snapshot)
	parsed, err := s.storeState(ctx, snapshot)
	// What was concluded from another version of the state no longer holds.
	if before := s.sofar().State; parsed != nil && (before == nil || before.Stamp != parsed.Stamp) {
		s.ask(model.SourceReality, model.SourceReplan, model.SourceReverse)
	}
	s.update(func() { s.known.State, s.collection.StateAtEnd = parsed, nil })
	switch {
	case err != nil:
		s.fail(err, model.SourceState)
	case parsed.Missing && snapshot.Lock.IsNull() && s.backend.Type == backend.AzureRM && s.Options.StateFile == "" && !s.Options.NoRun:
		// Even `terraform init` creates this blob. So the run cannot have used a key that has no blob.
		err = usererr.New("give the run's key with --backend-config key=KEY, or its workspace with --workspace", "there is no state at %s", snapshot.Origin)
		s.fail(needInput(err, s.again("--backend-config", "key=KEY")...), model.SourceState)
	case parsed.Missing:
		s.report(Done, "no state exists at "+snapshot.Origin, model.SourceState)
	default:
		s.report(Done, fmt.Sprintf("serial %d, %s", parsed.Serial, text.Count(len(parsed.Objects), "object")), model.SourceState)
	}
}

func (s *stateSource) read(ctx context.Context) (snapshot backend.Snapshot, err error) {
	if file := s.Options.StateFile; file != "" {
		return backend.ReadFile(s.locate(file))
	}
	if err := s.missingBackendSettings(); err != nil {
		return snapshot, err
	}
	limited, cancel := within(ctx, s.Options.Timeout, "--timeout")
	defer cancel()
	if s.reader, err = s.openBackend(limited); err != nil {
		return snapshot, err
	}
	if snapshot, err = s.reader.Read(limited); err != nil {
		s.reader.Close()
		s.reader = nil
	}
	return snapshot, err
}

func (s *Setup) storedState() ([]byte, error) {
	if s.stored == nil || s.stored.State == nil || s.stored.State.Encrypted {
		return nil, errNoSnapshot
	}
	data, err := casefile.RawState(s.Options.CaseDir, s.stored)
	if err != nil {
		return nil, err
	}
	return append([]byte{}, data...), nil
}

var errNoSnapshot = usererr.New("make the state readable, then collect again", "no plan can be made, because the state could not be read")

func parseState(data []byte) (*model.State, string, error) {
	text, err := textio.JSON(data)
	if err != nil && !errors.Is(err, textio.ErrEmpty) {
		return nil, "", err
	}
	parsed, err := state.Parse(text)
	return parsed, text, err
}

// storeState stores the snapshot, decrypted where tofu has the key.
func (s *stateSource) storeState(ctx context.Context, snapshot backend.Snapshot) (*model.State, error) {
	data, decryptErr := s.decrypted(ctx, snapshot, casefile.EncryptedStateFile)
	s.putBytes(casefile.StateFile, snapshot.Origin, data)
	parsed, text, err := parseState(data)
	if err != nil {
		return nil, usererr.New("restore the state from an earlier version or snapshot, with a second reviewer", "the state at %s cannot be read: %w", snapshot.Origin, err)
	}
	if decryptErr == nil {
		s.plain = append([]byte{}, text...)
	}
	return parsed, decryptErr
}

// decrypted returns the state, decrypted if that is possible. An encrypted original is stored under the name keepAs.
func (s *stateSource) decrypted(ctx context.Context, snapshot backend.Snapshot, keepAs string) ([]byte, error) {
	if !scratch.IsEncrypted(snapshot.State) {
		return snapshot.State, nil
	}
	if keepAs != "" {
		s.putBytes(keepAs, snapshot.Origin, snapshot.State)
	}
	var plain []byte
	err := s.withKey(ctx, snapshot.State, func(ctx context.Context, c *scratch.Copy) (err error) {
		plain, err = c.Pull(ctx, s.Checkout.Workspace)
		return err
	})
	if err != nil {
		return snapshot.State, fmt.Errorf("decrypting the state: %w", err)
	}
	return plain, nil
}

func (s *stateSource) storeLock(snapshot backend.Snapshot) {
	if s.lock = snapshot.Lock; s.lock == "" {
		s.fail(usererr.New("check in the backend, or in the pipeline, that no run holds the lock", "%s", unreadLock(snapshot)), model.SourceLock)
		return
	}
	s.putBytes(casefile.LockFile, snapshot.Origin, []byte(s.lock+"\n"))
	s.report(Done, describeLock(s.lock), model.SourceLock)
}

func unreadLock(snapshot backend.Snapshot) string {
	if snapshot.LockErr != nil {
		return "the lock could not be read: " + snapshot.LockErr.Error()
	}
	return "the lock cannot be read from " + snapshot.Origin
}

func describeLock(lock model.Value) string {
	if lock.IsNull() {
		return "free"
	}
	return "held by " + cmp.Or(strings.TrimSpace(lock.Get("Who").Text()), "a holder that left no record")
}

func (s *stateSource) listSiblings(ctx context.Context) {
	if s.reader == nil {
		return
	}
	ctx, cancel := within(ctx, s.tryTimeout(), "--timeout")
	defer cancel()
	siblings, _ := s.reader.Siblings(ctx) // they only help to name a wrong workspace, and listing needs a further right
	s.update(func() { s.collection.Siblings = siblings })
}

// readAgain reads the stamp and the lock once more: a change in either means another writer.
func (s *stateSource) readAgain(ctx context.Context) {
	if s.reader == nil || s.sofar().State == nil || ctx.Err() != nil {
		return
	}
	ctx, cancel := within(ctx, s.Options.Timeout, "--timeout")
	defer cancel()
	snapshot, err := s.reader.Peek(ctx)
	var stamp model.Stamp
	if err == nil {
		stamp, err = snapshot.Stamp()
	}
	if err != nil {
		s.fail(fmt.Errorf("reading the state again, to see whether anyone wrote it meanwhile: %w", err), model.SourceLock)
		return
	}
	s.update(func() { s.collection.StateAtEnd = &stamp })
	// A lock that was seen at either end counts as held.
	if !snapshot.Lock.IsNull() && snapshot.Lock != s.lock {
		s.storeLock(snapshot)
	}
}
