package casefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// CouldBeApproved checks a plan that was found in a folder, and not named by the user. It returns why that cannot be the plan
// that the run applied, or nil. over is a time by which the run had ended, or zero.
func CouldBeApproved(name string, p *model.Plan, log *model.ApplyLog, over time.Time) error {
	switch {
	case p.RefreshOnly:
		return errors.New("it is a refresh-only plan")
	case named(name, "recovery replan fresh"):
		return errors.New("its name marks it as a plan of the recovery")
	case p.Timestamp.IsZero(), over.IsZero():
		return errors.New("nothing shows that it was made before the run")
	case p.Timestamp.After(over):
		return errors.New("it was made after the run")
	case log == nil:
		return errors.New("there is no log to compare it with")
	}
	return disagreement(p, log)
}

// disagreement returns nil if one attempt in the log did only what the plan says.
func disagreement(p *model.Plan, log *model.ApplyLog) error {
	planned := map[model.Address][]*model.Change{}
	for i := range p.Changes {
		if change := &p.Changes[i]; change.Action.Writes() {
			planned[change.Address] = append(planned[change.Address], change)
		}
	}
	if log.Plan != nil && log.Attempts == 1 && !slices.Equal(writes(p), writes(log.Plan)) {
		return errors.New("the log prints a plan with other changes")
	}
	unplanned := map[int]error{}
	for _, op := range log.Operations {
		if unplanned[op.Attempt] == nil {
			unplanned[op.Attempt] = nil
			if !slices.ContainsFunc(planned[op.Address], func(change *model.Change) bool { return explains(change, op) }) {
				unplanned[op.Attempt] = fmt.Errorf("it lacks the log's %s of %s", op.Action, op.Address)
			}
		}
	}
	var first error
	for attempt := log.Attempts; attempt > 0; attempt-- {
		if err, wrote := unplanned[attempt]; wrote && err == nil {
			return nil
		} else if wrote {
			first = err
		}
	}
	return first
}

func writes(p *model.Plan) (all []string) {
	for i := range p.Changes {
		if change := &p.Changes[i]; change.Action.Writes() {
			all = append(all, string(change.Address))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// explains reports whether a planned change accounts for an operation. It compares IDs too, since another environment's plan
// has the same addresses.
func explains(change *model.Change, op model.Operation) bool {
	id := strings.ToLower(op.ID)
	whole := strings.HasPrefix(id, "/subscriptions/") && !strings.Contains(id, "***") && !strings.Contains(id, "...")
	if op.Action == model.Create {
		group := strings.ToLower(change.After.Get("resource_group_name").Text())
		if op.Address.Type() == "azurerm_resource_group" {
			group = strings.ToLower(change.After.Get("name").Text())
		}
		return change.Action.Creates() && (!whole || group == "" || !strings.Contains(id, "/resourcegroups/") || strings.Contains(id+"/", "/resourcegroups/"+group+"/"))
	}
	before := change.Before.Get("id").Text()
	return (change.Action == op.Action || op.Action == model.Delete && change.Action.Destroys()) && (!whole || before == "" || strings.EqualFold(before, id))
}
