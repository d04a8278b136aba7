package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Two switches in azurerm's features block, since 4.75, that change what a rerun does.
const (
	overwritesExisting   = "skip_import_check_on_create_and_allow_overwriting_existing_resources"
	recordsFailedCreates = "persist_id_on_create_before_polling_for_completion"
)

// mayEnable reports whether any provider block sets a feature to anything but
// a constant false. A variable counts as on, since the run may have set it.
func (t *Tree) mayEnable(feature string) bool {
	for _, m := range t.modules {
		for key, provider := range m.blocks {
			if !strings.HasPrefix(key, "provider.") || !provider.mayHold(feature) {
				continue
			}
			var setting hcl.Expression
			for _, body := range featureBlocks(provider) {
				if e := attribute(body, feature); e != nil {
					setting = e
				}
			}
			if setting != nil && !isOff(setting) {
				return true
			}
		}
	}
	return false
}

func featureBlocks(provider block) (bodies []hcl.Body) {
	for _, b := range provider.nested("features") {
		bodies = append(bodies, b.Body)
	}
	for _, dynamic := range provider.nested("dynamic", "type") {
		for _, content := range nested(dynamic.Body, "content") {
			bodies = append(bodies, content.Body)
		}
	}
	return bodies
}

func isOff(e hcl.Expression) bool {
	v, diags := e.Value(&hcl.EvalContext{})
	text, _ := asString(v)
	return !diags.HasErrors() && (v.IsNull() || text == "false")
}
