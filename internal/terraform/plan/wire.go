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
				r.fail(errors.New("its list of changes is cut short or damaged"))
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
		r.fail(errors.New("its format version " + strconv.FormatUint(version, 10) + " is not supported by this version of tftriage"))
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
