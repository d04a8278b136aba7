package sweep

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"tftriage/internal/lab/rig"
)

// ownerFound matches the line at which the evidence about an object's owner has been weighed.
var ownerFound = regexp.MustCompile(`(?m)^\to\.Owner = Known\[\*Owner\]`)

// BuildWithBrokenGate compiles into dir a tftriage that takes every object for the run's own.
// The change is an overlay for the compiler: the product has no such switch.
func BuildWithBrokenGate(dir string) (string, error) {
	root, err := rig.ModuleRoot()
	if err != nil {
		return "", err
	}
	original := filepath.Join(root, "internal", "triage", "facts", "owner.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if !ownerFound.Match(source) {
		return "", errors.New("the line that stores an object's owner is no longer in " + original)
	}
	broken, overlay := filepath.Join(dir, "owner.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: broken}})
	err = errors.Join(err, os.WriteFile(overlay, replacements, 0o600),
		os.WriteFile(broken, ownerFound.ReplaceAll(source, []byte("owner = &Owner{For: Detail{Clue: LogShowsAccepted}}\n$0")), 0o600))
	if err != nil {
		return "", err
	}
	return rig.BuildProduct(dir, "-overlay="+overlay)
}
