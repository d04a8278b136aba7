package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

// The field numbers of planfile.proto, which Terraform and OpenTofu share.
const (
	planVersion, planVariables, planChanges = 1, 2, 3
	planTargets, planExcludes               = 5, 6 // only OpenTofu has -exclude
	planBackend, planToolVersion            = 13, 14
	planMode, planDrift, planErrored        = 17, 18, 20
	planTimestamp, planDeferred             = 21, 27
	planStateStore, planInvocations         = 29, 30
	planReplaces                            = 16

	backendType, backendConfig, backendWorkspace = 1, 2, 3

	instanceDeposed, instanceChange, instanceReplace = 7, 9, 11
	instanceReason, instanceAddress, instanceMoved   = 12, 13, 14

	changeAction, changeValues, changeImporting = 1, 2, 5
	changeBeforeSensitive, changeAfterSensitive = 3, 4

	stepAttribute, stepKey = 1, 2
	entryKey, entryValue   = 1, 2

	formatVersion                = 3
	modeDestroy, modeRefreshOnly = 1, 2
)

var (
	actions = [...]model.Action{
		0: model.NoOp, 1: model.Create, 3: model.Update, 5: model.Delete, 6: model.Replace,
		7: model.ReplaceCreateFirst, 8: model.Forget,
		// Terraform has CREATE_THEN_FORGET, and OpenTofu FORGET_THEN_CREATE. Both leave the old object in Azure.
		9: model.ForgetThenCreate, 10: model.ForgetThenCreate,
	}
	// inertFields start no work of their own: outputs, relevant attributes, checks, function
	// results, ephemeral variables' names, deferred actions, and the addresses given to -invoke.
	inertFields = []protowire.Number{4, 15, 19, 22, 28, 31, 32}
	reasons     = [...]string{
		1: "replace_because_tainted", 2: "replace_by_request", 3: "replace_because_cannot_update",
		4: "delete_because_no_resource_config", 5: "delete_because_wrong_repetition",
		6: "delete_because_count_index", 7: "delete_because_each_key", 8: "delete_because_no_module",
		9: "replace_by_triggers", 12: "delete_because_no_move_target", 14: "delete_because_enabled_false",
	}
)

// field is one field of a message: a number, or bytes.
type field struct {
	number uint64
	bytes  []byte
}

// wireReader reads the "tfplan" entry of a saved plan, and keeps its first fault.
type wireReader struct {
	values transcoder
	err    error
}

func (r *wireReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *wireReader) fields(message []byte) func(func(protowire.Number, field) bool) {
	return func(yield func(protowire.Number, field) bool) {
		for len(message) > 0 && r.err == nil {
			tag, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				r.fail(errors.New("its list of changes is cut short or garbled"))
				return
			}
			var f field
			switch payload := message[protowire.SizeTag(tag):size]; kind {
			case protowire.VarintType:
				f.number, _ = protowire.ConsumeVarint(payload)
			case protowire.BytesType:
				f.bytes, _ = protowire.ConsumeBytes(payload)
			}
			if message = message[size:]; !yield(tag, f) {
				return
			}
		}
	}
}

// first returns field 1, the only one that matters of a DynamicValue or an Importing.
func (r *wireReader) first(message []byte) []byte {
	for tag, f := range r.fields(message) {
		if tag == 1 {
			return f.bytes
		}
	}
	return nil
}

func (r *wireReader) value(message []byte) (value, unknown model.Value) {
	value, unknown, err := r.values.decode(r.first(message))
	r.fail(err)
	return value, unknown
}

func (r *wireReader) plan(message []byte, saved *model.SavedPlan) (p *model.Plan, variables map[string]model.Value) {
	p, variables = &model.Plan{Saved: saved}, map[string]model.Value{}
	var version uint64
	for tag, f := range r.fields(message) {
		switch tag {
		case planVersion:
			version = f.number
		case planVariables:
			r.variable(f.bytes, variables)
		case planChanges:
			p.Changes = r.appendChange(p.Changes, f.bytes)
		case planDrift:
			p.Drift = r.appendChange(p.Drift, f.bytes)
		case planTargets:
			p.Partial, saved.Targets = true, append(saved.Targets, string(f.bytes))
		case planExcludes:
			p.Partial, saved.Excludes = true, append(saved.Excludes, string(f.bytes))
		case planReplaces:
			saved.Replaces = append(saved.Replaces, string(f.bytes))
		case planInvocations:
			p.Invocations = append(p.Invocations, r.invocation(f.bytes))
		case planDeferred:
			p.Partial = true
		case planBackend, planStateStore:
			r.backend(f.bytes, saved)
		case planToolVersion:
			p.TerraformVersion = string(f.bytes)
		case planMode:
			saved.Destroy, p.RefreshOnly = f.number == modeDestroy, f.number == modeRefreshOnly
			if f.number > modeRefreshOnly {
				p.NotUnderstood = append(p.NotUnderstood, "the plan's mode")
			}
		case planErrored:
			p.Errored = f.number != 0
		case planTimestamp:
			p.Timestamp, _ = time.Parse(time.RFC3339, string(f.bytes)) // unreadable is unknown
		default:
			if len(f.bytes) > 0 && !slices.Contains(inertFields, tag) {
				p.NotUnderstood = append(p.NotUnderstood, fmt.Sprintf("field %d of the saved plan", tag))
			}
		}
	}
	if version != formatVersion {
		r.fail(errors.New("its format version " + strconv.FormatUint(version, 10) + " is not one that this tftriage reads"))
	}
	// The file has them in the order in which the graph was walked, which varies.
	for _, changes := range [][]model.Change{p.Changes, p.Drift} {
		slices.SortStableFunc(changes, func(a, b model.Change) int { return strings.Compare(a.Label(), b.Label()) })
	}
	tidy(p)
	return p, variables
}

func (r *wireReader) variable(entry []byte, into map[string]model.Value) {
	var name string
	var value model.Value
	for tag, f := range r.fields(entry) {
		switch tag {
		case entryKey:
			name = string(f.bytes)
		case entryValue:
			if len(r.first(f.bytes)) > 0 { // an ephemeral variable has no value
				value, _ = r.value(f.bytes)
			}
		}
	}
	if value != "" {
		into[name] = value
	}
}

func (r *wireReader) backend(message []byte, saved *model.SavedPlan) {
	var kind string
	var settings model.Value
	for tag, f := range r.fields(message) {
		switch tag {
		case backendType:
			kind = string(f.bytes)
		case backendConfig:
			settings, _ = r.value(f.bytes)
		case backendWorkspace:
			saved.Workspace = string(f.bytes)
		}
	}
	saved.Backend = model.NewBackend(kind, func(name string) string { return settings.Get(name).Text() })
	for path, leaf := range settings.Leaves {
		if leaf.IsString() && !leaf.IsEmpty() && isCredential(path) {
			saved.Secrets = append(saved.Secrets, leaf.Text())
		}
	}
}

func isCredential(setting string) bool {
	if strings.HasSuffix(setting, "_path") || strings.HasSuffix(setting, "_file") {
		return false
	}
	marks := []string{"_key", "token", "secret", "password", "certificate", "credentials", "conn_str", "http_auth", "headers", "_material"}
	return setting != "workspace_key_prefix" && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(setting, mark) })
}

func (r *wireReader) appendChange(list []model.Change, message []byte) []model.Change {
	var ch model.Change
	var change []byte
	for tag, f := range r.fields(message) {
		switch tag {
		case instanceAddress:
			ch.Address = model.Address(f.bytes)
		case instanceMoved:
			ch.MovedFrom = model.Address(f.bytes)
		case instanceDeposed:
			ch.Deposed = string(f.bytes)
		case instanceChange:
			change = f.bytes
		case instanceReplace:
			ch.ReplacePaths = append(ch.ReplacePaths, strings.Join(plainSteps(r.path(f.bytes)), "."))
		case instanceReason:
			if f.number < uint64(len(reasons)) {
				ch.Reason = reasons[f.number]
			}
		}
	}
	if !isManaged(ch.Address.Local()) {
		return list
	}
	if ch.MovedFrom == ch.Address {
		ch.MovedFrom = ""
	}
	if r.change(change, &ch); ch.Address == "" || ch.Action == "" {
		r.fail(errors.New("one of its changes has no address or no values"))
	}
	return jsonwalk.Append(list, ch)
}

func (r *wireReader) change(message []byte, ch *model.Change) {
	var code uint64
	var values []model.Value
	var before, after [][]string
	for tag, f := range r.fields(message) {
		switch tag {
		case changeAction:
			code = f.number
		case changeValues:
			var v model.Value
			v, ch.AfterUnknown = r.value(f.bytes)
			values = append(values, v)
		case changeBeforeSensitive:
			before = append(before, r.path(f.bytes))
		case changeAfterSensitive:
			after = append(after, r.path(f.bytes))
		case changeImporting:
			ch.Importing, ch.ImportID = true, string(r.first(f.bytes))
		}
	}
	if code >= uint64(len(actions)) || actions[code] == "" {
		ch.Action = model.UnknownAction
		return
	}
	if len(values) == 0 {
		return
	}
	ch.Action, ch.Before, ch.After = actions[code], values[0], values[len(values)-1]
	switch {
	case ch.Action.Creates() && len(values) == 1:
		ch.Before = "null"
	case ch.Action == model.Delete, ch.Action == model.Forget:
		ch.After = "null"
	}
	ch.BeforeSensitive, ch.AfterSensitive = maskOf(ch.Before, before), maskOf(ch.After, after)
	nameImport(ch)
}

// path returns a path's steps: names bare, keys in brackets.
func (r *wireReader) path(message []byte) (steps []string) {
	for _, step := range r.fields(message) {
		for tag, f := range r.fields(step.bytes) {
			switch tag {
			case stepAttribute:
				steps = append(steps, string(f.bytes))
			case stepKey:
				key, _ := r.value(f.bytes)
				if key.IsCollection() || len(steps) > maxDepth {
					return steps // a set's element has no index: the whole set counts
				}
				steps = append(steps, "["+string(key)+"]")
			}
		}
	}
	return steps
}

// maskOf mirrors v, with true at each of the paths.
func maskOf(v model.Value, paths [][]string) model.Value {
	below := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return "true"
		}
		key := plainSteps(path[:1])[0]
		below[key] = append(below[key], path[1:])
	}
	switch {
	case len(below) == 0 && v.IsObject():
		return "{}"
	case len(below) == 0:
		return "false"
	case v.IsArray():
		b := []byte{'['}
		for index, element := range v.Members {
			b = append(append(b, maskOf(element, below[index])...), ',')
		}
		return model.Value(closeWith(b, ']'))
	}
	members := map[string]model.Value{}
	for key, rest := range below {
		members[key] = maskOf(v.Get(key), rest)
	}
	return object(members)
}
