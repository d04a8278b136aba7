package inventory

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/azure/export"
	"tftriage/internal/model"
)

// The objects here are constructed, after the documented shape of each export.
const (
	group  = "/subscriptions/s/resourceGroups/rg"
	vnet   = group + "/providers/Microsoft.Network/virtualNetworks/v"
	subnet = vnet + "/subnets/a"

	properties = `{"provisioningState":"Failed","subnets":[{"id":"` + subnet + `","name":"a","properties":{"addressPrefix":"10.0.0.0/24"}}],` +
		`"peers":[{"id":"` + vnet + `/peers/reference"}]}`
	body = `{"id":"` + vnet + `","name":"v","type":"Microsoft.Network/virtualNetworks","location":"westeurope","properties":` + properties + `}`
)

var shapes = map[string]string{
	"one object": body,
	"array":      `[` + body + `]`,
	"REST":       `{"value":[` + body + `]}`,
	"az graph":   `{"count":1,"data":[` + body + `],"skip_token":null,"total_records":1}`,
	"graph table": `{"totalRecords":1,"data":{"columns":[{"name":"id"},{"name":"location"},{"name":"properties"}],` +
		`"rows":[["` + vnet + `","westeurope",` + properties + `]]},"resultTruncated":"false"}`,
	"az network show": `{"id":"` + vnet + `","name":"v","type":"Microsoft.Network/virtualNetworks","location":"westeurope","etag":"e",` +
		`"provisioningState":"Failed","subnets":[{"id":"` + subnet + `","name":"a","addressPrefix":"10.0.0.0/24"}]}`,
	"PowerShell": `[{"ResourceId":"` + vnet + `","Id":"` + vnet + `","ResourceType":"Microsoft.Network/virtualNetworks",` +
		`"Location":"westeurope","Properties":` + properties + `}]`,
	"CSV": "ID,LOCATION,PROPERTIES\n" + vnet + `,westeurope,"` + strings.ReplaceAll(properties, `"`, `""`) + `"`,
}

func read(text string) (*model.Reality, error) {
	e, err := export.Parse(text)
	if err != nil {
		return nil, err
	}
	s, err := FromExport(e)
	if err != nil {
		return nil, err
	}
	return s.Reality(), nil
}

func mustRead(t *testing.T, text string) *model.Reality {
	t.Helper()
	r, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryShapeGivesTheObjectAndItsChild(t *testing.T) {
	want := []string{
		vnet + " Microsoft.Network/virtualNetworks export Failed westeurope",
		subnet + " Microsoft.Network/virtualNetworks/subnets export  10.0.0.0/24",
	}
	for name, text := range shapes {
		var got []string
		for _, r := range mustRead(t, text).Resources {
			got = append(got, fmt.Sprintf("%s %s %s %s %s%s", r.ID, r.Type, r.Via, r.ProvisioningState,
				r.Body.Get("location").Text(), r.Body.At("properties.addressPrefix").Text()))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestPropertiesAreNeverInvented(t *testing.T) {
	for _, text := range []string{
		`[{"id":"` + vnet + `","type":"t","resourceGroup":"rg","provisioningState":"Succeeded","createdTime":"2026-03-14T09:00:00+00:00"}]`,
		`[{"id":"` + subnet + `","addressPrefix":"10.0.0.0/24"}]`,
		`["` + vnet + `"]`, vnet + "\n",
	} {
		if got := mustRead(t, text).Resources[0].Body; got.Get("properties") != "" {
			t.Errorf("got %s", got)
		}
	}
}

func TestRoleAssignmentList(t *testing.T) {
	got := mustRead(t, `[{"id":"`+group+`/providers/Microsoft.Authorization/roleAssignments/g","name":"g","principalId":"p",
		"type":"Microsoft.Authorization/roleAssignments","createdBy":"oid","createdOn":"2026-03-14T09:00:00.000000+00:00"}]`).Resources[0]
	if got.Body.At("properties.principalId").Text() != "p" || got.CreatedBy != "oid" || got.CreatedAt.Hour() != 9 {
		t.Errorf("got %+v", got)
	}
}

func TestListings(t *testing.T) {
	list := func(n int) string { return "[" + strings.Repeat(body+",", n-1) + body + "]" }
	for text, want := range map[string][]model.Listing{
		body:      nil,
		list(99):  {{Via: model.ViaExport, Complete: true}},
		list(100): {{Via: model.ViaExport}},
		`{"value":` + list(1) + `,"nextLink":"next"}`:       {{Via: model.ViaExport}},
		`{"data":` + list(100) + `,"total_records":100}`:    {{Via: model.ViaGraph, Complete: true}},
		`{"data":` + list(1) + `,"total_records":2}`:        {{Via: model.ViaGraph}},
		`{"data":` + list(1) + `,"$skipToken":"t"}`:         {{Via: model.ViaGraph}},
		`{"data":` + list(1) + `,"resultTruncated":"true"}`: {{Via: model.ViaGraph}},
	} {
		if diff := cmp.Diff(want, mustRead(t, text).Listings); diff != "" {
			t.Errorf("…%s:\n%s", text[len(text)-30:], diff)
		}
	}
}

func TestSaved404s(t *testing.T) {
	const message = "The Resource 'Microsoft.Network/virtualNetworks/v' under resource group 'rg' was not found."
	const notFound = `{"error":{"code":"ResourceNotFound","message":"` + message + `"}}`
	for text, want := range map[string]int{
		`{"id":"` + group + `"}` + notFound:                                    1,
		"ERROR: (NotFound) Resource " + vnet + " not found.\nCode: NotFound\n": 1,
		"ERROR: Not Found(" + notFound + ")\n\n":                               0, // no subscription
		body + notFound:                                                        0, // contradicted
	} {
		if got := mustRead(t, text).Misses; len(got) != want || want == 1 && (got[0].ID != vnet || !got[0].Absent()) {
			t.Errorf("%.40q: got %+v", text, got)
		}
	}
	if _, err := read(`{"error":{"code":"AuthorizationFailed","message":"` + message + `"}}`); err == nil {
		t.Error("a 403 was taken for a result")
	}
}

func TestDirectAnswersWin(t *testing.T) {
	listed := model.Value(`{"id":"` + strings.ToUpper(vnet) + `","createdTime":"2026-03-14T09:00:00Z"}`)
	got := model.Value(`{"id":"` + vnet + `","properties":{"provisioningState":"Succeeded"}}`)
	s := Snapshot{Objects: []Object{{Via: model.ViaGraph, Body: body}, {Via: model.ViaGet, Body: got}, {Via: model.ViaList, Body: listed}}}
	want := []model.Resource{{
		ID: vnet, Type: "Microsoft.Network/virtualNetworks", Via: model.ViaGet, ProvisioningState: "Succeeded",
		CreatedAt: time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC), Body: got,
	}}
	if diff := cmp.Diff(want, s.Reality().Resources); diff != "" {
		t.Error(diff)
	}
	for status, want := range map[int]int{404: 0, 403: 2} {
		s = Snapshot{Objects: s.Objects[:1], Misses: []model.Miss{{ID: group, Status: status}}}
		if r := s.Reality(); len(r.Resources) != want || len(r.Misses) != 1 {
			t.Errorf("after %d for the group: %+v", status, r)
		}
	}
}

func TestHistoryAndDeletedVaults(t *testing.T) {
	r := mustRead(t, `[{"id":"`+vnet+`/providers/Microsoft.Resources/changes/1","properties":{"targetResourceId":"`+vnet+`","changeType":"Create",
		"changeAttributes":{"timestamp":"2026-03-14T09:00:00Z","changedBy":"oid"}}},
		{"id":"/subscriptions/s/providers/x","properties":{"vaultId":"/vault","deletionDate":"2026-03-14T09:00:00Z","purgeProtectionEnabled":true}}]`)
	when := time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)
	want := &model.Reality{
		Resources:   []model.Resource{},
		History:     []model.ResourceChange{{ID: vnet, Type: "Create", At: when, By: "oid"}},
		SoftDeleted: []model.SoftDeleted{{ID: "/vault", DeletedAt: when, PurgeProtected: true}},
	}
	if diff := cmp.Diff(want, r); diff != "" {
		t.Error(diff)
	}
}

func TestSnapshotRoundTrips(t *testing.T) {
	want := &Snapshot{
		Version: SnapshotVersion, Objects: []Object{{Via: model.ViaGet, ID: vnet, Body: body}}, Misses: []model.Miss{{ID: subnet, Status: 404}},
		Listings: []model.Listing{{Via: model.ViaList, Path: group}}, History: []model.ResourceChange{{ID: vnet}}, SoftDeleted: []model.SoftDeleted{{ID: vnet}},
	}
	data, _ := want.Marshal()
	got, err := ParseSnapshot(string(data))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, err := ParseSnapshot(`{"tftriage_inventory":2,"misses":7}`); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzExport(f *testing.F) {
	for _, text := range shapes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read(text)
		if err != nil {
			return
		}
		for _, resource := range r.Resources {
			if resource.ID == "" || !json.Valid([]byte(resource.Body)) {
				t.Errorf("got %+v", resource)
			}
		}
	})
}

func TestANotFoundThatNamesNoResourceShowsNoAbsence(t *testing.T) {
	_, err := FromExport(&export.Export{Errors: []export.Error{{Code: "ContainerNotFound", Message: "The specified container does not exist."}}})
	if err == nil || !strings.Contains(err.Error(), "cannot show which resource is absent") {
		t.Errorf("got %v", err)
	}
}
