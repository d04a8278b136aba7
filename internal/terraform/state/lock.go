package state

import (
	"encoding/json"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/usererr"
)

// ParseLock reads Terraform's lock info. null is a lock that was checked and
// found free, and {"leased": true} a lease with no record. Blank text is an
// error: a command that failed leaves it too, so it does not show a free lock.
func ParseLock(text string) (*model.Lock, error) {
	const hint = "save the lock's info as JSON, or write null if the lock was checked and is free"
	var info *struct {
		ID, Operation, Who, Version, Created, Path string
		Leased                                     *bool
	}
	// The decoder's own message can quote the text.
	if json.Unmarshal([]byte(text), &info) != nil {
		return nil, usererr.New(hint, "not Terraform's lock info")
	}
	if info == nil {
		return &model.Lock{}, nil
	}
	if info.ID == "" && info.Leased == nil {
		return nil, usererr.New(hint, "the lock info has no ID")
	}
	return &model.Lock{
		Held: info.ID != "" || *info.Leased,
		ID:   info.ID, Operation: info.Operation, Who: info.Who, Version: info.Version,
		Created: lockTime(info.Created), Path: info.Path,
	}, nil
}

// lockTime reads the time as it is stored, or as the "Lock Info" error prints it.
func lockTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 -0700 MST"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
