package plancheck

import (
	"strings"

	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

func typeOf(ch *model.Change) *restype.Info { return restype.Of(ch.Address, ch.Before) }

func holdsData(ch *model.Change) bool { return typeOf(ch).HoldsData }

// dataLoss returns the changes that lose data: by destroying what holds it, or
// the group or account around an object that the plan means to keep.
func dataLoss(p *model.Plan) (findings []model.Finding) {
	doomed := map[string]*model.Change{}
	for ch := range changes(p) {
		if !ch.Action.Destroys() {
			continue
		}
		if holdsData(ch) {
			findings = append(findings, finding(ch.Slot, RuleDataLoss, "the plan would %s, and the data in it would be lost", deed(ch)))
		}
		if id := idOf(ch); id != "" && (holdsData(ch) || ch.Address.Type() == "azurerm_resource_group") {
			doomed[id] = ch
		}
	}
	if len(doomed) == 0 {
		return findings
	}
	for ch := range changes(p) {
		if ch.Action.Destroys() || !holdsData(ch) {
			continue
		}
		for id := idOf(ch); strings.Contains(id, "/"); id = id[:strings.LastIndex(id, "/")] {
			if around := doomed[id]; around != nil {
				findings = append(findings, finding(ch.Slot, RuleDataLoss, "the plan keeps it, but destroys %s, which takes it and its data along", around.Label()))
				break
			}
		}
	}
	return findings
}
