package drift

import (
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// Recommendation is what to do about a finding.
type Recommendation string

// The recommendations.
const (
	// Accept records the change in the state, with a refresh-only apply.
	Accept Recommendation = "accept"
	// Revert undoes it by applying the configuration.
	Revert Recommendation = "revert"
	// Review leaves the decision to a person.
	Review Recommendation = "review"
)

type judge struct {
	Policy
	config   *model.Config
	critical []*regexp.Regexp
	// locked holds the scopes of the state's management locks.
	locked []string
}

func newJudge(c *model.Case, p Policy) *judge {
	j := &judge{Policy: p, config: c.Config}
	for _, pattern := range p.Critical {
		j.critical = append(j.critical, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$"))
	}
	for _, o := range c.State.Objects {
		if scope := o.Attrs.Get("scope").Text(); o.Address.Type() == "azurerm_management_lock" && scope != "" {
			j.locked = append(j.locked, resid.Key(scope)+"/")
		}
	}
	return j
}

func (j *judge) finding(d difference) Finding {
	f := Finding{Slot: d.Slot, Class: model.ClassDiverged, Reality: d.Condition(), AzureID: d.Target.AzureID, Diffs: d.Diffs}
	switch {
	case d.Deleted:
		f.Class, f.Reality, f.Change = model.ClassRecordedNotPresent, model.RealityAbsent, "deleted"
	case d.Unrecorded:
		f.Class, f.Change = model.ClassAmbiguousOwner, "created outside Terraform, where the configuration is about to create it"
	case len(d.Attributes) == 0:
		f.Change = "has unmanaged " + strings.Join(d.Strays, ", ")
	default:
		f.Change = "changed: " + strings.Join(slices.Concat(d.Attributes, d.Strays), ", ")
	}
	if last := d.Last; last != nil {
		f.By, f.At, f.CorrelationID = last.Caller, last.Start, last.CorrelationID
		f.ByPipeline = slices.ContainsFunc(last.Names(), func(name string) bool {
			return name != "" && slices.ContainsFunc(j.PipelineIdentities, func(id string) bool { return strings.EqualFold(id, name) })
		})
		if j.InDeployWindow != nil {
			f.InDeployWindow = new(j.InDeployWindow(f.At))
		}
	}
	f.Recommendation, f.Why = j.recommend(d, f)
	return f
}

func (j *judge) recommend(d difference, f Finding) (Recommendation, string) {
	action := d.Action
	switch guard := j.guard(d.Object); {
	case d.Unrecorded:
		return Review, `the next apply would stop at "already exists"; find its owner before importing it`
	case len(d.Strays) > 0 && !action.Writes():
		return Review, "Terraform does not manage that, so no apply removes it"
	case d.Deleted && d.Type.HoldsData && action.Writes():
		return Review, "it held data, and an apply would make an empty one; look for a backup first"
	case d.Deleted && !action.Writes():
		return Accept, "the configuration no longer has it"
	case !action.Writes():
		return Accept, "the configuration agrees with Azure, or ignores this; only the state is behind"
	case guard != "":
		return Review, guard + ", so a person must look before it is reverted"
	case action.Destroys():
		return Review, "applying would " + string(action) + " it"
	case d.Merged:
		return Review, "a merged commit changes it too"
	case d.Last == nil:
		return Review, "no logged write shows who changed it, or why"
	case d.Last.ByPolicy:
		return Review, "a policy made the change, and would make it again"
	case f.ByPipeline:
		return Review, "the last logged write is the pipeline's: a run may have failed halfway, another stack may manage it, or the real author's event is late"
	case f.InDeployWindow != nil && *f.InDeployWindow:
		return Review, "it changed inside a deploy window, so it may be planned work"
	}
	return Revert, "it holds no data, nothing protects it, and an apply puts the configuration back without destroying anything"
}

// guard says why a resource must not be reverted without a person looking.
func (j *judge) guard(r *facts.Object) string {
	switch {
	case r.Type.HoldsData:
		return "it holds data"
	case j.config != nil && j.config.Resources[r.Address.Block()].PreventDestroy:
		return "prevent_destroy protects it"
	case slices.ContainsFunc(j.locked, func(scope string) bool { return strings.HasPrefix(resid.Key(r.Target.AzureID)+"/", scope) }):
		return "a management lock protects it"
	case slices.ContainsFunc(j.critical, func(p *regexp.Regexp) bool {
		return p.MatchString(string(r.Address)) || p.MatchString(string(r.Address.Block())) || p.MatchString(r.Address.Type())
	}):
		return "it is marked critical"
	}
	return ""
}
