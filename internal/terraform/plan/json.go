// Package plan reads Terraform and OpenTofu plans: the output of `show -json`,
// and the saved plan itself, which needs no binary and no provider.
package plan

import (
	"errors"

	tfjson "github.com/hashicorp/terraform-json"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
	"tftriage/internal/terraform/state"
)

const showAgain = "save the output of `terraform show -json PLANFILE`, or give the saved plan itself"

// ErrEncrypted is the cause where a plan is in OpenTofu's encrypted form.
var ErrEncrypted = errors.New("the plan is encrypted by OpenTofu")

func encrypted() error {
	return usererr.New("run `tofu show -json PLANFILE > plan.json` on a machine that has the key, and give that file", "%w", ErrEncrypted)
}

// ParseJSON reads the output of `show -json PLANFILE`. The result holds
// substrings of text. Only changes that write get DependsOn, Links and
// Subscription.
func ParseJSON(text string) (*model.Plan, error) {
	r := jsonReader{c: jsonwalk.New(text), plan: &model.Plan{}}
	r.document()
	switch {
	case r.c.Err() != nil:
		return nil, usererr.New(showAgain, "not a whole plan: %w", r.c.Err())
	case r.encrypted:
		return nil, encrypted()
	case r.stream:
		return nil, usererr.New(showAgain, "this is the progress log that `terraform plan -json` prints, not the plan itself")
	case !r.isPlan:
		return nil, usererr.New(showAgain, "not a plan: it has no planned values and no resource changes")
	case r.err != nil:
		return nil, r.err
	}
	if r.format != "" && (&tfjson.Plan{FormatVersion: r.format}).Validate() != nil {
		return nil, usererr.New("upgrade tftriage, or give the saved plan", "the plan's format version is not supported by this version of tftriage")
	}
	cfg := readConfiguration(r.configuration)
	r.plan.SensitiveVariables, r.plan.Literals = cfg.root.sensitive, cfg.providerLiterals()
	r.inferMode(cfg)
	cfg.annotate(r.plan)
	tidy(r.plan)
	return r.plan, nil
}

type jsonReader struct {
	c    *jsonwalk.Cursor
	plan *model.Plan
	err  error

	format                    string
	configuration, complete   model.Value
	isPlan, encrypted, stream bool
	// recorded counts the managed objects of the prior state.
	recorded int
}

func (r *jsonReader) document() {
	c, p := r.c, r.plan
	for key := range c.Object {
		switch key {
		case "format_version":
			r.format = c.Text()
		case "terraform_version":
			p.TerraformVersion = c.Text()
		case "timestamp":
			p.Timestamp, _ = textio.Time(c.Text(), textio.UnknownOrder) // unreadable is unknown
		case "errored":
			p.Errored = c.Value().IsTrue()
		case "complete":
			r.complete = c.Value()
		case "variables":
			p.Variables = unwrapVariables(c.Value())
		case "planned_values":
			r.isPlan = true
		case "resource_changes":
			r.isPlan, p.Changes = true, r.changes()
		case "resource_drift":
			r.isPlan, p.Drift = true, r.changes()
		case "prior_state":
			r.priorState()
		case "configuration":
			r.configuration = c.Value()
		case "encrypted_data":
			r.encrypted = true
		case "@level":
			r.stream = true
		case "action_invocations":
			for _, call := range c.Value().Members {
				p.Invocations = append(p.Invocations, invocationFromJSON(call))
			}
		case "output_changes", "relevant_attributes", "checks", "condition_results", "provider_schemas",
			"deferred_changes", "deferred_action_invocations": // these start no work
		default:
			if v := c.Value(); v.IsCollection() && !v.IsEmpty() {
				p.NotUnderstood = append(p.NotUnderstood, unknownField(key))
			}
		}
	}
}

func (r *jsonReader) priorState() {
	for key := range r.c.Object {
		if key != "values" {
			continue
		}
		state.WalkShown(r.c, func(s state.Shown) {
			if s.Address.IsData() {
				r.plan.DataSources = append(r.plan.DataSources, s.Object())
			} else {
				r.recorded++
			}
		})
	}
}

// inferMode settles what the JSON does not say outright. It has no mark for
// refresh-only, and OpenTofu and Terraform before 1.8 have none for -target:
// both show as objects or blocks that the plan passes over.
func (r *jsonReader) inferMode(cfg *configuration) {
	p := r.plan
	if p.Errored {
		return
	}
	if r.complete == "false" {
		p.Partial = true
		return
	}
	if len(p.Changes) == 0 {
		p.RefreshOnly = r.recorded > 0 || cfg.omitsBlock(nil)
		return
	}
	if r.complete.IsTrue() {
		return
	}
	covered, destroy := 0, true
	for i := range p.Changes {
		if !p.Changes[i].Before.IsNull() {
			covered++
		}
		destroy = destroy && p.Changes[i].Action == model.Delete
	}
	p.Partial = covered < r.recorded || !destroy && cfg.omitsBlock(p.Changes)
}

// unwrapVariables turns {"a": {"value": 1}} into {"a": 1}.
func unwrapVariables(wrapped model.Value) model.Value {
	values := map[string]model.Value{}
	for name, variable := range wrapped.Members {
		values[name] = variable.Get("value")
	}
	return object(values)
}

func texts(list model.Value) (out []string) {
	for _, member := range list.Members {
		out = append(out, member.Text())
	}
	return out
}
