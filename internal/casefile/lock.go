package casefile

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
	"sync"

	"tftriage/internal/azure/export"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

// parseLock reads Terraform's lock info, or the state blob as `az storage blob show` prints it.
func parseLock(doc string) (*model.Lock, error) {
	blob := model.Value(doc)
	// The second of each pair is from the --query that the printed steps use.
	lease, metadata := cmp.Or(blob.Get("properties", "lease"), blob.Get("lease")), cmp.Or(blob.Get("metadata"), blob.Get("lock"))
	switch lease.Get("status").Normal() {
	case "unlocked":
		// Lock metadata without a lease is left over from a lock that was broken.
		return &model.Lock{}, nil
	case "locked":
		for key, value := range metadata.Members {
			if info, err := base64.StdEncoding.DecodeString(value.Text()); err == nil && strings.EqualFold(key, "terraformlockid") {
				if lock, err := state.ParseLock(string(info)); err == nil && lock.Held {
					return lock, nil
				}
			}
		}
		return &model.Lock{Held: true}, nil
	}
	return state.ParseLock(doc)
}

var lockLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\W*(ID|Path|Operation|Who|Version|Created):[ \t]+(\S.*?)\s*$`)
})

// parsePrintedLock reads the "Lock Info" of Terraform's error, or returns nil.
func parsePrintedLock(text string) *model.Lock {
	var info export.Object
	for _, m := range lockLine().FindAllStringSubmatch(text[:min(len(text), headSize)], -1) {
		info.Add(m[1], model.StringValue(m[2]))
	}
	lock, err := state.ParseLock(string(info.Value()))
	if err != nil || lock.Who == "" {
		return nil
	}
	return lock
}
