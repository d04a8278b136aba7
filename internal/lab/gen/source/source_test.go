package main

import (
	"strings"
	"testing"
)

// factsOf returns the table's line for a provider with one resource, azurerm_x.
func factsOf(t *testing.T, source string) string {
	t.Helper()
	p, err := parseProgram(map[string][]byte{
		"x/x.go":              []byte("package x\nimport \"example.com/internal/services/x/helpers\"\n" + source),
		"x/helpers/helper.go": []byte("package helpers\nfunc Finish(ctx C) { client.SetPolicy(ctx) }"),
	})
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]row{}
	p.addRows(rows)
	return strings.TrimSpace(format(rows))
}

func untyped(schema, create, read string) string {
	return `func (Registration) SupportedResources() M { return M{"azurerm_x": resourceX()} }
		func resourceX() *Resource { return &Resource{Create: create, Read: read, Update: update, Schema: map[string]*Schema{` + schema + `}} }
		func credentials() *Schema { return &Schema{Optional: true, Elem: &Resource{Schema: map[string]*Schema{
			"user": {Required: true}, "password": {Required: true, Sensitive: true}}}} }
		func create(d D) error { client.Get(ctx); ` + create + `; return read(d) }
		func update(d D) error { return client.Update(ctx) }
		func read(d D) error { client.ListKeys(ctx); ` + read + `; return nil }`
}

func TestCountingWrites(t *testing.T) {
	for create, oneCall := range map[string]bool{
		`client.CreateThenPoll(ctx)`:                                              true,
		`if a { client.Create(ctx) } else { client.Restore(ctx) }`:                true,
		`if a { if b { client.Create(ctx); return read(d) } }; client.Put(ctx)`:   true,
		`client.Create(ctx); if a && !d.IsNewResource() { client.SetKey(ctx) }`:   true,
		`client.Create(ctx); if a { client.SetKey(ctx) }`:                         false,
		`client.Create(ctx); return update(d)`:                                    false,
		`client.Create(ctx); helpers.Finish(ctx)`:                                 false,
		`client.Create(ctx); client.NeverHeardOf(pollingCtx)`:                     false,
		`for range rules { client.Create(ctx) }`:                                  false,
		`wait(Conf{Refresh: func() error { return client.CreateOrUpdate(ctx) }})`: false,
		`d.SetId("no write was recognised")`:                                      false,
	} {
		if got := factsOf(t, untyped("", create, "")); strings.HasSuffix(got, "onecall") != oneCall {
			t.Errorf("%s: got %q", create, got)
		}
	}
}

func TestAttributesOfAnUntypedResource(t *testing.T) {
	got := factsOf(t, untyped(
		`"sku": {Required: true}, "never_set": {Optional: true}, "copied": {Optional: true}, "login": credentials(),
		"key": {Computed: true, Sensitive: true}, "guid": {Computed: true}, "principal_id": {Required: true}, "tags": commonschema.Tags(),`,
		`client.Create(ctx)`,
		`d.Set("sku", a); d.Set("copied", d.Get("copied")); d.Set("principal_id", b); d.Set("login", M{"user": c, "password": e})`))
	if want := "azurerm_x onecall unreadable=copied,login.password,never_set identity=guid"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestATypedResource(t *testing.T) {
	got := factsOf(t, "type Model struct { Size int `tfschema:\"size\"`; Script string `tfschema:\"script\"`; Mode string `tfschema:\"mode\"` }"+`
		const name = "azurerm_x"
		func (X) ResourceType() string { return name }
		func (X) Arguments() map[string]*Schema {
			return map[string]*Schema{"size": {Required: true}, "script": {Optional: true}, "mode": {Optional: true}}
		}
		func (r X) Create() F { return F{Func: func(ctx C) error { client.Create(ctx); return r.Update().Func(ctx, metadata) }} }
		func (X) Update() F { return F{Func: func(ctx C) error { return client.Update(ctx) }} }
		func (X) Read() F { return F{Func: func(ctx C) error {
			metadata.Decode(&old)
			return metadata.Encode(&Model{Size: answer.Size, Script: old.Script})
		}} }`)
	if want := "azurerm_x unreadable=mode,script"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
