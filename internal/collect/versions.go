package collect

import (
	"context"

	"tftriage/internal/casefile"
	"tftriage/internal/terraform/backend"
)

// readVersions stores the earlier versions of the state's blob, which show when each apply began and
// what it recorded.
func (s *stateSource) readVersions(ctx context.Context) {
	if s.reader == nil {
		return
	}
	ctx, cancel := within(ctx, s.tryTimeout(), "--timeout")
	defer cancel()
	// Most accounts keep none, and listing them needs a further right, so a failure is no gap.
	if versions, _ := backend.Versions(ctx, s.reader); len(versions) > 0 {
		s.update(func() { s.known.Versions = versions })
		s.putJSON(casefile.VersionsFile, versions)
	}
}
