package sweep

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"tftriage/internal/lab/rig"
)

var attribution = regexp.MustCompile(`(?m)^func \(a \*analysis\) attribute\(.*\) claim \{$`)

// BuildWithBrokenGate compiles into dir a tftriage that takes every object for the run's own.
// The change is an overlay for the compiler: the product has no such switch.
func BuildWithBrokenGate(dir string) (string, error) {
	root, err := rig.ModuleRoot()
	if err != nil {
		return "", err
	}
	original := filepath.Join(root, "internal", "triage", "attribution.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if !attribution.Match(source) {
		return "", errors.New("the function that attributes an object is no longer in " + original)
	}
	broken, overlay := filepath.Join(dir, "attribution.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: broken}})
	err = errors.Join(err, os.WriteFile(overlay, replacements, 0o600),
		os.WriteFile(broken, attribution.ReplaceAll(source, []byte("$0\nreturn claim{proof: \"the name matches\"}")), 0o600))
	if err != nil {
		return "", err
	}
	return rig.BuildProduct(dir, "-overlay="+overlay)
}
