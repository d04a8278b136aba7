package collect

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

// storeErrored stores errored.tfstate, from the stack's folder or the run's artifacts, in any wrapper.
// Of several it takes the newest of this state's lineage: another job may have left one for another state.
func (s *stateSource) storeErrored(ctx context.Context, current backend.Snapshot) {
	stamp, _ := current.Stamp() // without one, the first file is taken
	var best *model.State
	var bestData []byte
	var origin string
	for _, path := range slices.Concat(s.Options.ErroredFiles, s.artifacts(), filesIn(s.workDir, s.Options.Dir, s.startDir)) {
		if !strings.Contains(strings.ToLower(filepath.Base(path)), casefile.ErroredFile) {
			continue
		}
		data, parsed, err := s.readErrored(ctx, path)
		switch {
		case err != nil && casefile.IsSealed(path) && exists(strings.TrimSuffix(path, filepath.Ext(path))):
			// It has been decrypted into the file beside it.
		case err != nil:
			s.damaged(model.SourceState, path, err)
		case best == nil, parsed.Lineage == stamp.Lineage && (best.Lineage != stamp.Lineage || parsed.Serial > best.Serial):
			best, bestData, origin = parsed, data, s.originOf(path)
		}
	}
	if best != nil {
		s.putBytes(casefile.ErroredFile, origin, bestData)
	} else if s.stored != nil {
		best = s.stored.Errored
	}
	s.update(func() { s.known.Errored = best })
}

func (s *stateSource) readErrored(ctx context.Context, path string) ([]byte, *model.State, error) {
	snapshot, err := backend.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	data, _ := s.decrypted(ctx, snapshot, "") // its stamp alone still tells that it must be pushed
	parsed, _, err := parseState(data)
	if err != nil && casefile.IsSealed(path) {
		err = casefile.ErrSealed
	}
	return data, parsed, err
}
