package plan

import (
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

func (r *jsonReader) changes() (list []model.Change) {
	c := r.c
	for range c.Array {
		var ch model.Change
		managed := true
		for key := range c.Object {
			switch key {
			case "address":
				ch.Address = model.Address(c.Text())
			case "previous_address":
				ch.MovedFrom = model.Address(c.Text())
			case "mode":
				managed = c.Text() == string(tfjson.ManagedResourceMode)
			case "deposed":
				ch.Deposed = c.Text()
			case "action_reason":
				ch.Reason = c.Text()
			case "change":
				r.change(&ch)
			}
		}
		if !managed || ch.Address.IsData() {
			continue
		}
		if ch.Address == "" || ch.Action == "" {
			r.err = usererr.New(showAgain, "a change in the plan has no address or no action")
		}
		list = jsonwalk.Append(list, ch)
	}
	return list
}

func (r *jsonReader) change(ch *model.Change) {
	c := r.c
	for key := range c.Object {
		switch key {
		case "actions":
			actions := make(tfjson.Actions, 0, 2)
			for range c.Array {
				actions = append(actions, tfjson.Action(c.Text()))
			}
			ch.Action = action(actions)
		case "before":
			ch.Before = c.Value()
		case "after":
			ch.After = c.Value()
		case "after_unknown":
			ch.AfterUnknown = c.Value()
		case "before_sensitive":
			ch.BeforeSensitive = c.Value()
		case "after_sensitive":
			ch.AfterSensitive = c.Value()
		case "replace_paths":
			for _, path := range c.Value().Members {
				ch.ReplacePaths = append(ch.ReplacePaths, strings.Join(texts(path), "."))
			}
		case "importing":
			importing := c.Value()
			ch.Importing, ch.ImportID = !importing.IsNull(), importing.Get("id").Text()
		}
	}
	nameImport(ch)
}

// nameImport gives an import by identity, which has no ID, the imported object's.
func nameImport(ch *model.Change) {
	if ch.Importing && ch.ImportID == "" {
		ch.ImportID = ch.Before.Get("id").Text()
	}
}

func action(a tfjson.Actions) model.Action {
	switch {
	case a.NoOp():
		return model.NoOp
	case a.Update():
		return model.Update
	case a.Delete():
		return model.Delete
	case a.DestroyBeforeCreate():
		return model.Replace
	case a.CreateBeforeDestroy():
		return model.ReplaceCreateFirst
	case a.Forget():
		return model.Forget
	case a.Create():
		return model.Create
	case len(a) == 2 && slices.Contains(a, tfjson.ActionCreate) && slices.Contains(a, tfjson.ActionForget):
		return model.ForgetThenCreate
	}
	return model.UnknownAction
}
