package state

import (
	"encoding/json"
	"strings"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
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
	// The "Lock Info" error ends the time with its zone's name. An unreadable time is unknown.
	created, _ := textio.Time(strings.Replace(info.Created, " +0000 UTC", "Z", 1), textio.UnknownOrder)
	return &model.Lock{
		Held: info.ID != "" || *info.Leased,
		ID:   info.ID, Operation: info.Operation, Who: info.Who, Version: info.Version,
		Created: created, Path: info.Path,
	}, nil
}
