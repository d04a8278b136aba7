package importgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Overrides returns, for each module that needs one, the text of an _override.tf
// file with the ignore_changes that its imports need. The key is the module's
// address without instance keys, or "" for the root.
func Overrides(imports []model.Import) map[string][]byte {
	ignored := map[model.Address][]string{}
	for _, imp := range imports {
		if len(imp.IgnoreChanges) > 0 {
			ignored[imp.To.Block()] = append(ignored[imp.To.Block()], imp.IgnoreChanges...)
		}
	}
	files := map[string][]byte{}
	for _, block := range slices.Sorted(maps.Keys(ignored)) {
		kind, name, _ := strings.Cut(block.Local(), ".")
		files[block.Module()] = fmt.Appendf(files[block.Module()], "resource %q %q {\n  lifecycle {\n    %s\n  }\n}\n", kind, name, IgnoreChanges(ignored[block]))
	}
	return files
}

// IgnoreChanges returns the line of a lifecycle block that ignores some arguments.
func IgnoreChanges(arguments []string) string {
	return "ignore_changes = [" + strings.Join(slices.Compact(slices.Sorted(slices.Values(arguments))), ", ") + "]"
}

// ignoreNote returns the comment that tells the reader to add ignore_changes, or "".
func ignoreNote(imp model.Import) string {
	if len(imp.IgnoreChanges) == 0 {
		return ""
	}
	return "# The import cannot read back some arguments, so the next plan would replace this resource.\n" +
		fmt.Sprintf("# To keep it, add this to %s: lifecycle { %s }\n", imp.To.Block(), IgnoreChanges(imp.IgnoreChanges))
}
