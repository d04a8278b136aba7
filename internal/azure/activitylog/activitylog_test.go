package activitylog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/azure/export"
	"tftriage/internal/model"
)

// The events here are constructed, after the documented shape of each export.
const (
	vnet   = "/subscriptions/s/resourceGroups/rg/providers/Microsoft.Network/virtualNetworks/v"
	write  = "Microsoft.Network/virtualNetworks/write"
	claims = `{"appid":"app","http://schemas.microsoft.com/identity/claims/objectidentifier":"oid"}`
	denied = `{"error":{"code":"Denied","message":"No."}}`
)

var at = time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)

func fill(template string) string {
	return strings.NewReplacer("$ID", vnet, "$OP", write, "$T", "2026-03-14T09:26:53Z", "$CLAIMS", claims,
		"$QCLAIMS", string(model.StringValue(claims)), "$QERR", string(model.StringValue(denied))).Replace(template)
}

const rest = `{"eventTimestamp":"$T","submissionTimestamp":"2026-03-14T09:30:00Z","resourceId":"$ID","id":"$ID/events/e/ticks/1",
 "operationName":{"value":"$OP","localizedValue":"Create"},"status":{"value":"Failed"},"subStatus":{"value":"Forbidden"},
 "correlationId":"c","caller":"oid","claims":$CLAIMS,"properties":{"statusMessage":$QERR}}`

const record = `{"time":"$T","resourceId":"$ID","operationName":"$OP","resultType":"Failure","resultSignature":"Failed.Forbidden",` +
	`"correlationId":"c","identity":{"claims":$CLAIMS},"properties":{"statusMessage":$QERR}}`

var whole = map[string]string{
	"REST":          `{"value":[` + rest + `],"nextLink":null}`,
	"REST pages":    `{"value":[],"nextLink":"next"}{"value":[` + rest + `]}`,
	"az":            `[` + rest + `]`,
	"portal JSON":   rest,
	"only event ID": strings.Replace(rest, `"resourceId":"$ID",`, "", 1),
	"Event Hubs":    `{"records":[` + record + `]}`,
	"JSON Lines":    record + "\n" + record + "\n",
	"PowerShell": `{"Authorization":{"Action":"$OP"},"Claims":{"Content":$CLAIMS},"Caller":"oid","CorrelationId":"c",
		"EventTimestamp":"\/Date(1773480413000)\/","OperationName":"Create or Update Virtual Network","ResourceId":"$ID",
		"Status":"Failed","SubStatus":"Forbidden","Properties":{"Content":{"statusMessage":$QERR}}}`,
	"Log Analytics rows": `[{"TimeGenerated":"$T","OperationName":"","OperationNameValue":"$OP","ActivityStatusValue":"Failure",
		"ActivitySubstatusValue":"Forbidden","Caller":"oid","CorrelationId":"c","ResourceId":"","_ResourceId":"$ID","Resource":"v",
		"Claims":$QCLAIMS,"Properties_d":{"statusMessage":$QERR}}]`,
	"Log Analytics tables": `{"tables":[{"name":"PrimaryResult","columns":[{"name":"TimeGenerated"},{"name":"OperationNameValue"},
		{"name":"ActivityStatusValue"},{"name":"ActivitySubstatusValue"},{"name":"CorrelationId"},{"name":"_ResourceId"},{"name":"Claims"},
		{"name":"Properties"}],"rows":[["$T","$OP","Failure","Forbidden","c","$ID",$QCLAIMS,{"statusMessage":$QERR}]]}]}`,
}

const portalHeader = "Correlation id,Operation name,Status,Event category,Level,Time,Subscription,Event initiated by,Resource type,Resource group,Resource\r\n"

var brief = map[string]string{
	"az --query":        `[{"time":"$T","operation":"$OP","resource":"$ID","caller":"oid","correlationId":"c"}]`,
	"az --query, short": `[{"When":"$T","Op":"$OP","Id":"$ID","Who":"oid","correlation_id":"c"}]`,
	"portal CSV":        portalHeader + "c,Create or Update Virtual Network,Failed,Administrative,Error,$T,s,oid,Microsoft.Network/virtualNetworks,rg,$ID\r\n",
	"pasted":            "```csv\nTime,Resource,Operation,Caller,Correlation ID\n$T,$ID,Create\u00a0network,o\x00id,c\n```\n",
	"spreadsheet":       "sep=;\nExport\n\nTime;Resource;Operation;Caller;Correlation ID;;\n14.03.2026 09:26:53; $ID ;$OP;oid;c;;\n;;;;;;\n",
	"Log Analytics CSV": `"TimeGenerated [UTC]",OperationNameValue,Caller,CorrelationId,"_ResourceId"` + "\n" + `"3/14/2026, 9:26:53.000 AM",$OP,oid,c,"$ID"`,
	"az table": fmt.Sprintf("%-22sCaller  CorrelationId  %-41sResource\n%s  ------  -------------  %s  --------\n$T  oid     c              $OP  $ID\n",
		"Time", "Operation", strings.Repeat("-", 20), strings.Repeat("-", len(write))),
}

func parse(t *testing.T, template string) *model.ActivityLog {
	t.Helper()
	log, err := Parse(fill(template))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestEveryWholeShapeGivesTheSameEvent(t *testing.T) {
	want := model.Event{
		At: at, ResourceID: vnet, Operation: write, Verb: model.VerbWrite, Status: model.EventFailed, SubStatus: "Forbidden",
		CorrelationID: "c", Caller: "oid", ObjectID: "oid", AppID: "app", ErrorCode: "Denied", ErrorMessage: "No.", Private: []model.Value{claims},
	}
	for name, template := range whole {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(&model.ActivityLog{Events: []model.Event{want}, Incomplete: onlyEnds}, parse(t, template)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBriefShapesKeepWhatAttributionNeeds(t *testing.T) {
	for name, template := range brief {
		t.Run(name, func(t *testing.T) {
			events := parse(t, template).Events
			if len(events) != 1 {
				t.Fatalf("got %+v", events)
			}
			if e := events[0]; !e.At.Equal(at) || e.ResourceID != vnet || e.Verb != model.VerbWrite || e.Caller != "oid" || e.CorrelationID != "c" {
				t.Errorf("got %+v", e)
			}
			if e, _ := export.Parse(fill(template)); !IsEvent(e.Rows[0]) {
				t.Error("not recognised as an event")
			}
		})
	}
}

func TestTSVTakesNoGUIDForACaller(t *testing.T) {
	e := parse(t, "$T\t$OP\t$ID\t11111111-2222-3333-4444-555555555555\tSucceeded\n").Events[0]
	if !e.At.Equal(at) || e.Status != model.EventSucceeded || e.Caller != "" || e.CorrelationID != "" {
		t.Errorf("got %+v", e)
	}
}

func TestVerbs(t *testing.T) {
	for operation, want := range map[string]model.Verb{
		"MICROSOFT.NETWORK/VIRTUALNETWORKS/DELETE": model.VerbDelete, "Delete Virtual Network": model.VerbDelete,
		"Microsoft.Authorization/policies/audit/action": model.VerbPolicy, "'deny' Policy action.": model.VerbPolicy,
		"Microsoft.Storage/storageAccounts/listKeys/action": model.VerbAction, "List Storage Account Keys": model.VerbAction,
		"Create/Update Storage Account": model.VerbWrite, "Virtuelles Netzwerk löschen": "",
	} {
		if got := verb(operation, ""); got != want {
			t.Errorf("%s: got %q, want %q", operation, got, want)
		}
	}
}

func TestPolicyIdentityIsMarked(t *testing.T) {
	event := `{"time":"$T","resourceId":"$ID","claims":{"xms_mirid":"/subscriptions/s/providers/Microsoft.Authorization/policyAssignments/a"}}`
	if !parse(t, event).Events[0].ByPolicy || parse(t, rest).Events[0].ByPolicy {
		t.Error("only the assignment's identity is the policy")
	}
}

// listOf returns n events, newest first.
func listOf(n int) string {
	var rows []string
	for i := n; i > 0; i-- {
		rows = append(rows, strings.NewReplacer("$T", at.Add(time.Duration(i)*time.Second).Format(time.RFC3339), "Failed", "Started").Replace(rest))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func TestIncomplete(t *testing.T) {
	for template, want := range map[string]bool{
		listOf(49): false, listOf(50): true, listOf(51): false, listOf(1000): true, "[]": false,
		`{"value":` + listOf(50) + `}`: false, `{"value":` + listOf(2) + `,"nextLink":"next"}`: true,
	} {
		log := parse(t, template)
		if (log.Incomplete != "") != want || !slices.IsSortedFunc(log.Events, func(a, b model.Event) int { return a.At.Compare(b.At) }) {
			t.Errorf("%d events: Incomplete is %q, or they are out of order", len(log.Events), log.Incomplete)
		}
	}
}

func TestMerge(t *testing.T) {
	cut := parse(t, listOf(50))
	if got := Merge(cut, parse(t, listOf(60))); len(got.Events) != 60 || got.Incomplete != "" {
		t.Errorf("a whole export should repair a cut one: %d events, %q", len(got.Events), got.Incomplete)
	}
	if got := Merge(cut, parse(t, rest)); len(got.Events) != 51 || got.Incomplete == "" {
		t.Errorf("another export repairs nothing: %d events, %q", len(got.Events), got.Incomplete)
	}
	if got := Merge(parse(t, brief["portal CSV"]), parse(t, rest)).Events; len(got) != 1 || got[0].Operation != write || got[0].ErrorCode != "Denied" {
		t.Errorf("one event in two shapes: %+v", got)
	}
}

func TestAmbiguousDates(t *testing.T) {
	const table = "Time,Resource\n04/03/2026 09:00,$ID\n"
	e, _ := export.Parse(fill(table))
	if log, err := FromExport(e, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)); err != nil || log.Events[0].At.Month() != time.March {
		t.Errorf("the run's date should decide: %+v, %v", log, err)
	}
	if got := parse(t, table+"04/13/2026 09:00,$ID\n").Events[0].At.Month(); got != time.April {
		t.Errorf("another row should decide: %v", got)
	}
}

func TestRefusals(t *testing.T) {
	for template, want := range map[string]string{
		`{"Code":"BadRequest","Message":"hunter2"}`:    "an error from Azure (BadRequest)",
		"ERROR: (AuthorizationFailed) hunter2\n":       "(AuthorizationFailed)",
		"Time,Resource\n04/03/2026 09:00,$ID\n":        "day or its month first",
		"Time,Caller,Resource\n$T,a,$ID\n$T,hunter2":   "line 3 is cut short",
		"Time,Resource\n$T,\"/subscriptions/hunter2":   "line 2 is cut short",
		"TimeGenerated [Local Time],Resource\n$T,$ID":  "is local",
		`[{"resource":"$ID","operation":"$OP"}]`:       "event 1 is missing",
		`[{"time":"$T","resource":"v","op":"$OP"}]`:    "full ID",
		`{"value":[{"time":"$T","resource":"hunter2"}`: "cut short",
	} {
		if _, err := Parse(fill(template)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", template, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, shapes := range []map[string]string{whole, brief} {
		for _, template := range shapes {
			f.Add(fill(template))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Parse(text)
		if err != nil {
			return
		}
		for i, e := range log.Events {
			if e.ResourceID == "" || i > 0 && e.At.Before(log.Events[i-1].At) {
				t.Errorf("event %d has no resource, or is out of order", i)
			}
		}
	})
}

func TestAnExportOfOnlyEndsIsIncomplete(t *testing.T) {
	export := func(statuses ...string) *model.ActivityLog {
		var events []string
		for _, status := range statuses {
			events = append(events, `{"eventTimestamp":"2026-01-02T10:00:00Z","correlationId":"c","resourceId":"/subscriptions/s/resourceGroups/g",
				"operationName":{"value":"Microsoft.Resources/subscriptions/resourceGroups/write"},"status":{"value":"`+status+`"}}`)
		}
		log, err := Parse("[" + strings.Join(events, ",") + "]")
		if err != nil {
			t.Fatal(err)
		}
		return log
	}
	ends := export("Succeeded", "Failed")
	for name, test := range map[string]struct {
		log        *model.ActivityLog
		incomplete bool
	}{
		"ends":              {ends, true},
		"whole":             {export("Started", "Succeeded"), false},
		"two files of ends": {Merge(export("Succeeded"), export("Failed")), true},
		"ends and starts":   {Merge(ends, export("Started")), false},
	} {
		if (test.log.Incomplete != "") != test.incomplete {
			t.Errorf("%s: got %q", name, test.log.Incomplete)
		}
	}
}
