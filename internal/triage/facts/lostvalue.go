package facts

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// findLostValues finds the random values that the run drew and did not save, and from which it built something real.
// A rerun would draw another value, and make a second object under another name.
func (r *Run) findLostValues() {
	for _, o := range r.Objects {
		made := o.Last(model.Create)
		if !o.StateOnly() || o.InState() || !made.Completed() {
			continue
		}
		for _, user := range r.Objects {
			built := user.Condition().Exists() && user.Touched() || user.Condition() != model.RealityAbsent && user.OpenCreate() != nil
			if !built || user.StateOnly() {
				continue
			}
			// Only a value that is already part of a public name may be shown, and so imported.
			inName := redact.RandomInName(o.Address, made.ID, user.Target.AzureID+" "+user.ImportID())
			o.lostValue = o.lostValue || inName || slices.Contains(user.DependsOn, o.Address.Block())
			if inName && o.Type.ImportsByValue {
				o.plannedID = r.valueID(o, made.ID)
			}
		}
	}
}

// valueID returns the ID by which the random provider imports a value.
func (r *Run) valueID(o *Object, logged string) string {
	wanted := r.Wanted(o)
	parts := []string{logged}
	switch o.Address.Type() {
	case "random_id":
		parts = []string{wanted.Get("prefix").Text(), logged}
	case "random_integer":
		parts = append(parts, wanted.Get("min").Text(), wanted.Get("max").Text(), wanted.Get("seed").Text())
	}
	return strings.Trim(strings.Join(parts, ","), ",")
}

func (r *Run) placeLostValue(o *Object) Standing {
	if o.plannedID == "" {
		return ValueLost
	}
	o.Owner = Known[*Owner]{&Owner{For: Detail{Clue: LogShowsCreated}, MadeAt: o.Last(model.Create).End}, model.SourceLog}
	return Orphan
}

// NameLost reports whether an orphan is named after a random value that the state lacks, and that no import brings back.
// The next plan draws another name, and so would replace the object if it were imported.
func (r *Run) NameLost(o *Object) bool {
	if !o.Is(Orphan) {
		return false
	}
	drawn := r.drawnForName(o)
	return len(drawn) > 0 && !slices.ContainsFunc(drawn, func(v *Object) bool { return v.Is(Orphan) })
}

// drawnForName returns the random values that the fresh plan draws before it can name the object.
func (r *Run) drawnForName(o *Object) []*Object {
	fresh := o.Fresh.value
	if !o.InARM() || o.Target.Hosted || fresh == nil || !fresh.AfterUnknown.Get("name").Marked() || !slices.Contains(fresh.Arguments, "name") {
		return nil
	}
	return r.Where(func(v *Object) bool {
		return drawsNames(v.Address) && v.FreshAction().Creates() && slices.Contains(o.DependsOn, v.Address.Block())
	})
}

// drawsNames reports whether an address is that of a random value which a name may hold.
func drawsNames(address model.Address) bool {
	return strings.HasPrefix(address.Type(), "random_") && address.Type() != "random_password"
}

// importDefaults holds what the random provider stores for each argument when it imports a value.
var importDefaults = map[string]model.Value{
	"keepers": "null", "override_special": "null", "special": "true", "upper": "true", "lower": "true", "numeric": "true", "number": "true",
	"min_special": "0", "min_upper": "0", "min_lower": "0", "min_numeric": "0", "triggers": "null",
}

// ResetByImport names the arguments that an import cannot read back, so that the plan would replace the object.
// They are known in advance for a random value. For any other object, the rehearsal finds them.
func (r *Run) ResetByImport(o *Object) []string {
	if !o.StateOnly() {
		return only(r.Rehearsed(o).Ignored, func(name string) bool { return !r.Ignores(o, name) })
	}
	var names []string
	for name, value := range r.Wanted(o).Members {
		if reset, ok := importDefaults[name]; ok && !value.IsNull() && !value.Same(reset) && !r.Ignores(o, name) {
			names = append(names, name)
		}
	}
	return names
}

// Strays returns the Azure IDs of what an attempt that lost its state made under a random name, where a later attempt
// has drawn another name. Each comes with an object that it may have been made for.
func (r *Run) Strays() map[string]*Object {
	lost, searched, strays := map[string]bool{}, map[string]bool{}, map[string]*Object{}
	for _, o := range r.Where(func(o *Object) bool { return o.Is(Orphan) && !o.Target.Hosted && o.FirstWrite() != nil }) {
		lost[o.FirstWrite().correlation()] = o.FirstWrite().CorrelationID != ""
	}
	for _, o := range r.Where(func(o *Object) bool {
		return o.Action.Creates() && !o.Target.Hosted && slices.ContainsFunc(o.DependsOn, drawsNames)
	}) {
		own := resid.Key(o.Target.AzureID)
		collection := own[:strings.LastIndexByte(own, '/')+1]
		if collection == "" || searched[collection] {
			continue
		}
		searched[collection] = true
		for _, key := range r.azure.membersOf(collection) {
			made := firstWrite(r.azure.writes[key])
			if made != nil && lost[made.correlation()] && !r.manages(key, collection) {
				strays[made.ResourceID] = o
			}
		}
	}
	return strays
}
