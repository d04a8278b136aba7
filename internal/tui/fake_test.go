package tui

import (
	"context"
	"slices"
	"sync"
	"time"

	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

func at(seconds int) time.Time { return time.Date(2026, 4, 12, 14, 0, seconds, 0, time.UTC) }

// constructed returns a made-up diagnosis with something for every screen. Each
// piece of text that the evidence could have supplied ends in suffix.
func constructed(suffix string) incident.Snapshot {
	t := func(text string) string { return text + suffix }
	address := func(text string) model.Address { return model.Address(t(text)) }
	slot := func(text string) model.Slot { return model.Slot{Address: address(text)} }
	d := &model.Diagnosis{
		Verdict: model.VerdictImport, AsOf: at(120), Headline: t("DO NOT RETRY. Import 1 resource first."),
		Alerts: []string{t("The run came from a workstation.")}, Reasons: []string{t("Azure holds what the state lacks.")},
		Rejected: []model.Rejection{{Verdict: model.VerdictRerun, Why: t("it would end in already exists")}},
		Gates: []model.Gate{
			{Status: model.Pass, Label: t("context matches"), Evidence: []string{t("same lineage")}},
			{Status: model.Unknown, Label: t("lock still held"), Settle: t("confirm that the job is dead")},
		},
		Rows: []model.Row{
			{
				Slot: slot("module.net.azurerm_virtual_network.main"), Class: model.ClassCreatedNotRecorded, Action: model.Create,
				State: model.Absent, Reality: model.RealityHealthy, AzureID: t("/subscriptions/0/vnet"), Finding: t("created, not recorded"),
				Evidence: []string{t("the log shows that Azure accepted it")}, Impact: []string{t("a probe fails")},
				DependsOn: []model.Address{address("azurerm_resource_group.app")},
				Diffs:     []model.PropertyDiff{{Path: t("location"), Config: model.Value(t(`"west"`)), Azure: model.Value(t(`"north"`)), ForceNew: true}},
				Failure:   &model.Failure{Cause: model.CauseTimeout, AzureCode: t("Timeout"), Message: t("polling after CreateOrUpdate\nfailed")},
				Writes: []model.Write{{
					Verb: model.VerbWrite, Outcome: model.Completed, Start: at(12), ByRun: true,
					Operation: t("virtualNetworks/write"), Caller: t("deployer"), CorrelationID: t("corr-1"),
				}},
			},
			{Slot: slot("module.net.azurerm_subnet.app"), Class: model.ClassPending, Finding: t("not attempted"), DependsOn: []model.Address{address("module.net.azurerm_virtual_network.main")}},
			{Slot: slot("azurerm_resource_group.app"), Class: model.ClassConverged, Finding: t("converged")},
		},
		Proof:   model.Proof{Obligations: []model.Obligation{{Claim: t("This is the run's state."), Ground: "lineage", Evidence: t("same lineage")}}},
		Imports: []model.Import{{To: address("module.net.azurerm_virtual_network.main"), ID: t("/subscriptions/0/vnet")}},
		Steps: []model.Step{
			{Kind: model.StepSuspend, Text: t("Suspend the pipelines."), Runbook: "import"},
			{Kind: model.StepPlan, Text: t("Plan in full."), Command: t("terraform plan -out=tfplan"), Runbook: "import"},
			{Kind: model.StepAsk, Text: t("Ask the owner."), Message: t("Is this yours?")},
		},
		Context: model.Context{Workspace: t("prod"), StartedAt: at(0), FailedAt: at(60), Origins: map[string]string{"workspace": t("TF_WORKSPACE")}},
		Timeline: []model.Span{
			{Azure: true, Label: t("portal-edit"), Action: t("write"), Outcome: model.Completed, Start: at(-9000), End: at(-8990), Caller: t("ops@example.com"), Foreign: true},
			{Label: t("azurerm_resource_group.app"), Action: "create", Outcome: model.Completed, Start: at(0), End: at(10)},
			{Label: t("module.net.azurerm_virtual_network.main"), Action: "create", Outcome: model.Failed, Start: at(11), End: at(60)},
			{Azure: true, Label: t("module.net.azurerm_virtual_network.main"), Action: "write", Outcome: model.Completed, Start: at(12), End: at(90)},
			{Label: t("random_id.untimed"), Action: "create", Outcome: model.InFlight},
		},
		Statements: []model.Statement{{Kind: model.CauseFixed, Subject: t("quota"), By: t("platform"), At: at(300), Reason: t("raised")}},
		Gaps:       []model.Gap{{Source: model.SourceActivity, File: t("activity-log.json"), Cause: t("403"), Next: t("ask for Reader")}},
	}
	return incident.Snapshot{Path: t("/cases/one"), Diagnosis: d, Locked: true, LockID: t("lock-1"), CollectedAt: at(120), Held: map[model.Source]string{model.SourceState: t("serial 4")}}
}

// fakeService stands in for an incident where a test has to control time or make a step fail.
type fakeService struct {
	mu       sync.Mutex
	snapshot incident.Snapshot
	loadErr  error
	changed  bool
	news     incident.News
	calls    []string
	cases    []incident.CaseSummary
	views    incident.Views

	detect  func(incident.Corrections) (incident.Detected, error)
	collect func(ctx context.Context, only []model.Source, notify func(collect.Progress)) error
	attest  func(model.Statement) error
}

func (f *fakeService) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
}

func (f *fakeService) Load() (incident.Snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changed = false
	return f.snapshot, f.loadErr
}

func (f *fakeService) Changed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.changed
}

func (f *fakeService) Detect(_ context.Context, c incident.Corrections) (incident.Detected, error) {
	if f.detect != nil {
		return f.detect(c)
	}
	return incident.Detected{Log: incident.FileChoice{Paths: []string{"apply.log"}}, Plan: incident.FileChoice{Paths: []string{"tfplan"}}}, nil
}

func (f *fakeService) Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error {
	if f.collect == nil {
		return nil
	}
	return f.collect(ctx, only, notify)
}

func (f *fakeService) Attest(st model.Statement, plan string) error {
	f.note("attest " + joined(" ", string(st.Kind), st.Subject, plan))
	if f.attest != nil {
		if err := f.attest(st); err != nil {
			return err
		}
	}
	f.change(func() {
		d := *f.snapshot.Diagnosis
		d.Statements = append(slices.Clone(d.Statements), st)
		f.snapshot.Diagnosis = &d
	})
	return nil
}

func (f *fakeService) Rehearse(context.Context) (*model.Rehearsal, error) {
	return &model.Rehearsal{Imports: []model.RehearsedImport{{To: "azurerm_subnet.app", Result: model.ImportReplaces, Attributes: []string{"name"}}}}, nil
}

func (f *fakeService) Write(_ incident.Output, path string, _ model.Handover) (string, error) {
	f.note("write " + path)
	return "", nil
}

func (f *fakeService) note(call string) { f.change(func() { f.calls = append(f.calls, call) }) }

// edit changes the diagnosis, as a result that joins the case does.
func (f *fakeService) edit(change func(*model.Diagnosis)) {
	f.change(func() {
		d := *f.snapshot.Diagnosis
		d.Steps = slices.Clone(d.Steps)
		change(&d)
		f.snapshot.Diagnosis = &d
	})
}

func (f *fakeService) finish(kinds ...model.StepKind) {
	f.edit(func(d *model.Diagnosis) {
		for i := range d.Steps {
			d.Steps[i].Done = d.Steps[i].Done || slices.Contains(kinds, d.Steps[i].Kind)
		}
	})
}

func (f *fakeService) Switch(name string) error {
	f.change(func() { f.snapshot = constructed(" of " + name) })
	return nil
}

func (f *fakeService) Cases() []incident.CaseSummary { return f.cases }

func (f *fakeService) Difference(string) ([]model.Finding, error) {
	return []model.Finding{{Slot: model.Slot{Address: "azurerm_storage_account.logs"}, Reason: "min_tls_version differs"}}, nil
}

func (f *fakeService) Views() incident.Views { return f.views }

func (f *fakeService) Preview(context.Context) (*incident.PlanView, error) {
	return &incident.PlanView{File: "scratch.json", Check: &model.Check{Passed: true, Plan: "your checkout", Headline: "PASSES."}}, nil
}

func (f *fakeService) Check(_ context.Context, plan, by string) (*model.Check, error) {
	f.note("check " + plan + " by " + by)
	f.finish(model.StepPlan, model.StepCheck)
	return &model.Check{Passed: true, Plan: "the saved plan", Headline: "PASSES."}, nil
}

func (f *fakeService) Verify(_ context.Context, by string) (*model.Verification, error) {
	v := &model.Verification{Passed: true, By: by, At: at(600), Headline: "VERIFIED."}
	f.finish(model.StepApply, model.StepVerify)
	f.edit(func(d *model.Diagnosis) {
		d.Progress, d.Answer, d.Headline = model.Recovered, "RECOVERED", "RECOVERED. All agree."
		f.snapshot.Closed = &report.Record{Diagnosis: d, Validation: report.Validation{Verification: v}}
	})
	return v, nil
}

func (f *fakeService) Look(context.Context) (incident.News, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.news, nil
}

func (f *fakeService) SaveTicks(ticks []string) error {
	f.change(func() { f.snapshot.Ticks = ticks })
	return nil
}
