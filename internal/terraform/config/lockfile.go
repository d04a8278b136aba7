package config

import (
	"maps"
	"slices"
	"strings"
)

// ProviderLockHash is HashProviderLock of the configuration's lock file.
func (t *Tree) ProviderLockHash() string { return HashProviderLock([]byte(t.lock)) }

// LockedByTofu reports whether OpenTofu wrote the configuration's lock file.
func (t *Tree) LockedByTofu() bool {
	return strings.Contains(t.lock, `"tofu init"`) || strings.Contains(t.lock, `"registry.opentofu.org/`)
}

// HashProviderLock digests which version of each provider a lock file selects,
// or gives "" if it selects none. Comments and checksums do not count: `init`
// adds checksums on each platform, and a saved plan holds a rewritten copy.
func HashProviderLock(data []byte) string {
	text := clean(data)
	if _, badLine := outline(LockFile, text); badLine != 0 {
		return digest(text) // a damaged file must not match an intact one
	}
	providers := lockedProviders(text)
	if len(providers) == 0 {
		return ""
	}
	var b strings.Builder
	for _, source := range slices.Sorted(maps.Keys(providers)) {
		b.WriteString(source + " " + providers[source] + "\n")
	}
	return digest(b.String())
}

func lockedProviders(text string) map[string]string {
	decls, _ := outline(LockFile, text)
	providers := map[string]string{}
	for _, d := range decls {
		if d.kind == "provider" && len(d.labels) == 1 {
			providers[d.labels[0]] = constant(block{d}.attribute("version"))
		}
	}
	return providers
}
