package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// addresses asks whether the state holds the decided objects, and no others, where the change was.
func (v *verifier) addresses(f *findings) {
	if !v.hasState() {
		f.doubt(verifyAgain, "the state could not be read")
		return
	}
	for _, want := range v.d.Imports {
		if v.recorded[model.Slot{Address: want.To}] == nil {
			f.fail("%s was to be imported, and the state lacks it", want.To)
		}
	}
	changed := map[model.Address]bool{}
	for i, decided := 0, v.decided(); i < len(decided); i++ {
		ch := &decided[i]
		changed[ch.Address] = changed[ch.Address] || ch.Action.Writes()
		if fault := v.misplaced(ch); ch.Deposed == "" && fault != "" {
			f.fail("%s %s", ch.Label(), fault)
		}
	}
	for _, o := range v.after.State.Objects {
		if changed[o.Address] {
			v.soundness(f, o)
		}
	}
	f.pass("the state holds %s, each as decided", text.Count(len(v.recorded), "object"))
}

// misplaced says how the state departs from the decision at one address.
func (v *verifier) misplaced(ch *model.Change) string {
	row, now := cmp.Or(v.rows[ch.Slot], &model.Row{}), v.recorded[ch.Slot]
	if v.undoing && now == nil && ch.MovedFrom != "" {
		now = v.recorded[model.Slot{Address: ch.MovedFrom}]
	}
	leaves := ch.Action == model.Delete || ch.Action == model.Forget
	if v.undoing {
		leaves = ch.Action == model.Create
	}
	switch {
	case leaves && now != nil:
		return "was to leave the state, and is still in it"
	case leaves, now == nil && (v.kept[ch.Address] || slices.ContainsFunc(v.d.Imports, func(x model.Import) bool { return x.To == ch.Address })):
		return ""
	case now == nil:
		return "is missing from the state"
	case v.undoing && len(row.Impact) > 0 && ch.Action != model.Delete && plancheck.Stands(ch, now.Attrs):
		return "still has the values of the change that harmed the service"
	case !ch.Address.InAzure():
		return ""
	case row.Class == model.ClassAmbiguousOwner && row.ImportID != "" && sameID(now.ID, row.ImportID) && v.d.Verdict == model.VerdictEscalate:
		return "now manages " + row.ImportID + ", which nothing shows to be this stack's; if it is, record that with attest"
	}
	if want := v.decidedID(ch, row); want != "" && !sameID(now.ID, want) && !sameID(now.ID, row.AzureID) {
		return "has the ID " + now.ID + ", not " + want
	}
	return ""
}

// decidedID returns the ID of the object that was to stay at an address, where there was one.
func (v *verifier) decidedID(ch *model.Change, row *model.Row) string {
	id := ""
	switch {
	case ch.Action == model.NoOp || ch.Action == model.Update:
		id = ch.Before.Get("id").Text()
	case v.undoing:
	case row.Class == model.ClassCreatedNotRecorded && row.Reality == model.RealityHealthy:
		id = row.ImportID
	case row.Class == model.ClassConverged:
		id = row.StateID
	}
	// Any other kind of ID may change with a version, as a secret's does.
	if _, ok := resid.Parse(id); !ok {
		return ""
	}
	return id
}

func sameID(a, b string) bool { return a != "" && resid.Key(a) == resid.Key(b) }

// soundness looks at a recorded object of the change, in the state and in Azure.
func (v *verifier) soundness(f *findings, o model.Object) {
	switch {
	case o.Deposed != "":
		f.fail("%s is still in the state", o.Label())
	case o.Tainted:
		f.fail("%s is tainted", o.Label())
	case o.Address.InAzure() && v.after.Reality == nil:
		if len(f.doubts) == 0 {
			f.doubt(verifyAgain, "Azure could not be asked whether the objects are healthy")
		}
	case o.Address.InAzure():
		res := v.azure.Find(v.azure.Recorded(o)).Resource
		if res == nil {
			return // the fresh plan reads every object, and shows one that is gone
		}
		switch state := strings.ToLower(res.ProvisioningState); state {
		case "failed", "canceled":
			f.fail("%s is %s in Azure", o.Label(), res.ProvisioningState)
		case "creating", "updating", "deleting", "accepted", "provisioning":
			f.doubt("verify again when Azure has finished", "Azure is still working on %s", o.Label())
		}
	}
}

// suspect is an object that may be in Azure with nothing managing it.
type suspect struct {
	model.Slot
	resid.Target
	// existed is true where the run is known to have made or left it.
	existed bool
}

// suspects returns what the run made or set out to make, and what it was to destroy.
func suspects(c *model.Case, d *model.Diagnosis) (list []suspect) {
	ids := resid.NewResolver(c)
	for i := range d.Rows {
		row := &d.Rows[i]
		ours := row.Class == model.ClassCreatedNotRecorded
		if !row.Address.InAzure() || row.Deposed != "" || row.Class == model.ClassAmbiguousOwner || !ours && !row.Action.Creates() {
			continue
		}
		target := ids.Planned(row.Address)
		if ours && target.AzureID == "" {
			target = resid.Target{AzureID: row.AzureID, ImportID: row.ImportID}
		}
		list = append(list, suspect{row.Slot, target, ours || row.Class == model.ClassConverged})
	}
	for _, ch := range cmp.Or(c.Plan, &model.Plan{}).Changes {
		if id := ch.Before.Get("id").Text(); ch.Action.Destroys() && ch.Address.InAzure() && id != "" {
			list = append(list, suspect{ch.Slot, ids.Recorded(model.Object{Slot: ch.Slot, ID: id, Attrs: ch.Before}), true})
		}
	}
	return list
}

// VerifyScope returns what the collection for Verify must ask Azure about.
func VerifyScope(c *model.Case, d *model.Diagnosis) (addresses []model.Address, azureIDs []string) {
	for i := range d.Rows {
		if row := &d.Rows[i]; row.Action.Writes() || row.Class == model.ClassCreatedNotRecorded {
			addresses = append(addresses, row.Address)
		}
	}
	for _, s := range suspects(c, d) {
		if s.AzureID != "" && !s.DataPlane {
			azureIDs = append(azureIDs, s.AzureID)
		}
	}
	slices.Sort(azureIDs)
	return addresses, slices.Compact(azureIDs)
}

func (v *verifier) orphans(f *findings) {
	if !v.hasState() {
		f.doubt(verifyAgain, "without the state, nothing shows what is managed")
		return
	}
	// An association has its host's ID, so the type tells the two apart.
	managed, absent := map[string]bool{}, map[string]bool{}
	for _, o := range v.after.State.Objects {
		managed[o.Address.Type()+" "+resid.Key(o.ID)], managed[resid.Key(o.ID)] = true, true
	}
	for _, miss := range cmp.Or(v.after.Reality, &model.Reality{}).Misses {
		absent[resid.Key(miss.ID)] = miss.Absent()
	}
	all := suspects(v.before, v.d)
	for _, s := range all {
		if v.kept[s.Address] || v.isManaged(s, managed) {
			continue
		}
		switch presence := v.azure.Find(s.Target).Presence; {
		case absent[resid.Key(s.AzureID)], presence == model.Absent:
		case presence == model.Present && !s.DataPlane:
			f.fail("%s is in Azure and not in the state (it was %s)", cmp.Or(s.ImportID, s.AzureID), s.Label())
		case s.DataPlane && v.rows[s.Slot] != nil && v.rows[s.Slot].Class != model.ClassCreatedNotRecorded:
			// Resource Manager cannot see it, and Terraform had it in hand.
		case s.existed || s.AzureID != "" && !s.DataPlane:
			f.doubt("look it up in Azure", "the state lacks %s (it was %s), and Azure did not say whether it exists", cmp.Or(s.ImportID, s.AzureID, "an object"), s.Label())
		}
	}
	f.pass("of the %s that the run made, planned or replaced, none is left unmanaged", text.Count(len(all), "object"))
}

func (v *verifier) isManaged(s suspect, managed map[string]bool) bool {
	if managed[s.Address.Type()+" "+resid.Key(s.ImportID)] || !s.Hosted && !s.DataPlane && s.AzureID != "" && managed[resid.Key(s.AzureID)] {
		return true
	}
	// The provider may record another spelling than it imports, or add a version to it.
	now := v.recorded[model.Slot{Address: s.Address}]
	return now != nil && (s.AzureID == "" || s.DataPlane || sameID(v.azure.Recorded(*now).AzureID, s.AzureID))
}
