package redact

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/model"
)

// A rule says what a field holds, and so how it is redacted.
type rule uint8

const (
	// quoted is text that a provider, Azure or a person wrote. It is the rule
	// for a string that the table does not list.
	quoted rule = iota
	// prose is a sentence of tftriage's own, which may cite other fields.
	prose
	// command is a line to paste. It loses only a secret that nothing else could be.
	command
	// label describes the run. It is public, but for a declared secret or a token in it.
	label
	// identifier is kept, and makes the same value public everywhere. It loses only a credential that was given with it.
	identifier
	// constant is always kept: an enumeration, a version or an address.
	constant
	// digest is that of a file with secrets in it. A guess can be tested against
	// it, so a bundle holds only its keyed hash.
	digest
	// objectID is a provider's ID, which for a few providers is the secret itself.
	objectID
	// dotted is the path of an attribute, whose map keys may be secrets.
	dotted
	// attributes is a Value whose leaves the allow-list sorts. It is the rule
	// for a Value that the table does not list.
	attributes
	// freeForm is a Value in which the user chose every name.
	freeForm
	// shape is a Value that mirrors another's keys, with booleans for leaves.
	shape
	// private is read to learn secrets, and never leaves.
	private
	// byParent is handled with the struct that holds it.
	byParent
)

// isText reports whether secrets are cut out of the field, rather than the whole of it kept or replaced.
func (r rule) isText() bool { return r <= label }

// decisions lists the model's string and Value fields by rule. A test fails
// until a new field is listed here.
var decisions = map[rule]string{
	quoted: `Failure.Message Event.ErrorMessage Gap.Cause Rehearsal.Error Signal.Detail Statement.Reason Check.TargetReason
		Context.BreakGlass`,
	prose: `Failure.Subject Gap.Next ActivityLog.Incomplete Context.Warnings Finding.Reason
		Diagnosis.Headline Diagnosis.Alerts Diagnosis.Reasons Rejection.Why Gate.Label Gate.Evidence Gate.Settle
		Import.Evidence Step.Text Step.Message Row.Finding Row.Evidence Row.Impact Config.RunsPrograms`,
	command: `Step.Command`,
	label: `Context.Incident Context.PipelineRun Context.PlanArtifact Context.Origins Signal.Target File.Origin
		Failure.AzureCode Event.ErrorCode Event.Operation Event.SubStatus Write.Operation Write.ErrorCode Miss.Code
		Lock.Path Statement.Subject`,
	identifier: `Case.Name Diagnosis.Case Diagnosis.Unrecognised File.Path Gap.File Check.Plan
		Context.Commit Context.TerraformVersion Context.Workspace Context.BackendKey Context.Identity Context.Tool
		Context.Subscription Context.CorrelationID Context.Lineage Stamp.Lineage
		Checkout.Selected Checkout.Subscription Collection.Caller Checkout.Dir Checkout.Commit Checkout.Dirty Checkout.PreviousCommit Checkout.Workspace
		Sibling.Workspace SavedPlan.Workspace Backend.Type Backend.Account Backend.Container Backend.Key
		Lock.ID Lock.Who Statement.By Change.Subscription
		Event.ResourceID Event.CorrelationID Event.Caller Event.ObjectID Event.AppID
		Resource.ID Resource.ManagedBy Resource.CreatedBy Miss.ID Listing.Path
		ResourceChange.ID ResourceChange.By ResourceChange.CorrelationID SoftDeleted.ID SoftDeleted.Location
		Signal.AzureID Signal.CorrelationID RehearsedImport.ID
		Row.AzureID Import.ID Write.ResourceID Write.Caller Write.CorrelationID Span.Caller`,
	constant: `Slot.Deposed ApplyLog.Tool ApplyLog.Version File.Role
		Context.ProviderLockHash
		Checkout.TerraformVersion Checkout.ProviderLockHash
		Config.ProviderLockHash Config.Providers Block.File
		Plan.TerraformVersion Plan.SensitiveVariables SavedPlan.ProviderLockHash Change.Reason
		State.TerraformVersion Lock.Operation Lock.Version
		Resource.Type Resource.Kind Resource.ProvisioningState ResourceChange.Type
		SavedPlan.Targets SavedPlan.Excludes Operation.Unit Failure.Unit Finding.Rule Gate.Name Step.Runbook Span.Label Span.Action`,
	digest:   `File.SHA256 Context.PlanHash Context.VariablesHash Checkout.VariablesHash Config.Files SavedPlan.ConfigFiles`,
	objectID: `Object.ID Operation.ID Failure.ID Change.ImportID Row.StateID Row.ImportID`,
	dotted: `Object.Sensitive Change.ReplacePaths Block.IgnoreChanges
		RehearsedImport.Attributes RehearsedImport.Conflicts RehearsedImport.Ignored`,
	attributes: `Object.Attrs Change.Before Change.After Resource.Body`,
	freeForm:   `Plan.Variables`,
	shape:      `Change.AfterUnknown Change.BeforeSensitive Change.AfterSensitive`,
	private:    `State.Outputs Event.Private SavedPlan.Secrets Config.Literals Plan.Literals`,
	byParent: `Literal.Name Literal.Text Change.Links LinkPart.Text LinkPart.Attr
		PropertyDiff.Path PropertyDiff.Config PropertyDiff.State PropertyDiff.Azure`,
}

var ruleByField = sync.OnceValue(func() map[string]rule {
	rules := map[string]rule{}
	for r, names := range decisions {
		for name := range strings.FieldsSeq(names) {
			rules[name] = r
		}
	}
	return rules
})

// ruleByTag holds the words that a `redact:"…"` tag may have.
var ruleByTag = map[string]rule{
	"quoted": quoted, "prose": prose, "command": command, "label": label, "id": identifier, "constant": constant,
	"digest": digest, "object": objectID, "path": dotted, "attributes": attributes, "freeform": freeForm, "private": private,
}

// constantTypes lists the named string types that never hold a secret. A field
// of any other named string type needs a tag, such as `redact:"constant"`.
var constantTypes = []reflect.Type{
	reflect.TypeFor[model.Address](), reflect.TypeFor[model.Outcome](), reflect.TypeFor[model.Stage](), reflect.TypeFor[model.Cause](),
	reflect.TypeFor[model.EventStatus](), reflect.TypeFor[model.Verb](), reflect.TypeFor[model.Via](), reflect.TypeFor[model.Source](),
	reflect.TypeFor[model.Verdict](), reflect.TypeFor[model.Status](), reflect.TypeFor[model.StepKind](), reflect.TypeFor[model.SignalKind](),
	reflect.TypeFor[model.Action](), reflect.TypeFor[model.Printed](), reflect.TypeFor[model.ImportResult](), reflect.TypeFor[model.Class](),
	reflect.TypeFor[model.BreakPoint](), reflect.TypeFor[model.Condition](), reflect.TypeFor[model.Presence](), reflect.TypeFor[model.StatementKind](),
	reflect.TypeFor[model.LookupKind](),
}

// ruleFor returns a field's rule, and whether somebody decided on it. The
// fields of other packages' results take theirs from a `redact:"…"` tag.
func ruleFor(owner reflect.Type, field reflect.StructField) (r rule, decided bool) {
	if r, ok := ruleByField()[owner.Name()+"."+field.Name]; ok && owner.PkgPath() == reflect.TypeFor[model.Case]().PkgPath() {
		return r, true
	}
	if r, ok := ruleByTag[field.Tag.Get("redact")]; ok {
		return r, true
	}
	switch t := innermost(field.Type); {
	case t == reflect.TypeFor[model.Value]():
		return attributes, false
	case slices.Contains(constantTypes, t):
	case t.Kind() == reflect.String, t.Kind() == reflect.Interface, t.Kind() == reflect.Uint8:
		return quoted, false
	}
	return constant, true
}

// innermost returns what a pointer, slice or map finally holds.
func innermost(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}
