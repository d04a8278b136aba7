package collect_test

import (
	"context"
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// TestMain runs more tests at once than there are processors, since these mostly wait for a retry.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "24") // the command line may still override it
	m.Run()
}

var sourcesOf = map[standin.API][]model.Source{
	standin.APIResources:   {model.SourceReality},
	standin.APIActivityLog: {model.SourceActivity},
	standin.APIGraph:       {model.SourceGraph},
	standin.APIBlob:        {model.SourceState, model.SourceLock},
}

func TestAPassingFaultIsRetried(t *testing.T) {
	t.Parallel()
	for api := range sourcesOf {
		for _, kind := range []standin.FaultKind{standin.Throttle, standin.ServerError, standin.Cut, standin.ExpireToken, standin.Stall} {
			t.Run(string(api)+"/"+string(kind), func(t *testing.T) {
				f := newFixture(t)
				f.options.Timeout = 12 * time.Second
				struck := make(chan bool, 1)
				fault := standin.Fault{Kind: kind, Reads: true, API: api, Times: 1, Then: func() { struck <- true }}
				if api == standin.APIResources {
					fault.Match = "vnet-app"
				}
				f.lab.Inject(fault)
				wantWhole(t, f.collect())
				if len(struck) == 0 {
					t.Error("the fault never struck")
				}
			})
		}
	}
}

func TestALastingFaultLosesOnlyItsOwnSource(t *testing.T) {
	t.Parallel()
	for api, sources := range sourcesOf {
		for _, kind := range []standin.FaultKind{standin.Refuse, standin.Throttle, standin.ServerError, standin.Cut, standin.Stall} {
			t.Run(string(api)+"/"+string(kind), func(t *testing.T) {
				f := newFixture(t)
				f.options.Timeout = 6 * time.Second
				f.lab.Inject(standin.Fault{Kind: kind, Reads: true, API: api})
				c := f.collect()
				wantWhole(t, c, sources...)
				if api == standin.APIResources && presence(c, nsgID) != "unknown" {
					t.Errorf("an object that could not be read is %s", presence(c, nsgID))
				}
			})
		}
	}
}

func TestAPageThatNeverComesMarksTheLogIncomplete(t *testing.T) {
	f := newFixture(t)
	f.options.Timeout = 6 * time.Second
	f.lab.SetConditions(standin.Conditions{PageSize: 2})
	f.lab.Inject(standin.Fault{Kind: standin.Stall, Reads: true, API: standin.APIActivityLog, Skip: 1})
	c := f.collect()
	wantWhole(t, c, model.SourceActivity)
	if c.Activity == nil || len(c.Activity.Events) != 2 || c.Activity.Incomplete == "" || !c.Collection.ActivityAsOf.IsZero() {
		t.Errorf("want the first page, marked incomplete and with no time; got %+v at %v", c.Activity, c.Collection.ActivityAsOf)
	}
}

func TestAFailedSignInLeavesAStateThatHasItsOwnKey(t *testing.T) {
	f := newFixture(t)
	const secret = "an-expired-client-secret"
	f.setenv("ARM_CLIENT_SECRET="+secret, "ARM_ACCESS_KEY="+standin.AccessKey)
	c := f.collect()
	wantWhole(t, c, model.SourceActivity, model.SourceGraph, model.SourceReality)
	if gap := gapOf(c, model.SourceReality); !strings.Contains(gap.Next, "ARM_CLIENT_SECRET") || strings.Contains(gap.Cause, secret) || strings.Contains(gap.Cause, "\n") {
		t.Errorf("the gap should name the setting on one line, and not its value: %+v", gap)
	}
}

func TestADeniedObjectIsUnknownAndNotAbsent(t *testing.T) {
	f := newFixture(t)
	f.lab.Deny(standin.Responder, nsgID)
	c := f.collect()
	if presence(c, nsgID) != "unknown" || presence(c, networkID) != "present" || !strings.Contains(gapOf(c, model.SourceReality).Next, "Reader") {
		t.Errorf("got %+v, with gaps %+v", c.Reality.Misses, c.Gaps)
	}
}

func TestAWrongSubscriptionProvesNoAbsence(t *testing.T) {
	f := newFixture(t)
	id := strings.Replace(nsgID, standin.Subscription, "00000000-0000-0000-0000-00000000dead", 1)
	f.options.AzureIDs = []string{id}
	c := f.collect()
	if got := presence(c, id); got != "unknown" || !strings.Contains(gapOf(c, model.SourceReality).Next, "ARM_SUBSCRIPTION_ID") {
		t.Errorf("the object is %s, with gaps %+v", got, c.Gaps)
	}
}

func TestAnInterruptKeepsWhatWasStored(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.lab.Inject(standin.Fault{Kind: standin.Stall, Reads: true, API: standin.APIActivityLog, Then: cancel})
	dir, err := collect.Run(ctx, f.detect(), nil, nil)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the interrupt", err)
	}
	c, err := casefile.Load(dir)
	must(t, err)
	if c.State == nil || c.Log == nil || !c.Collection.FinishedAt.IsZero() {
		t.Errorf("want the state and the log in an unfinished round; got %+v", c)
	}
}

func TestATruncatedStateIsKeptAndNamed(t *testing.T) {
	f := newFixture(t)
	f.lab.EditBlob(blob, func(b *standin.Blob) { b.Data = b.Data[:len(b.Data)/2] })
	wantWhole(t, f.collect(), model.SourceState)
}
