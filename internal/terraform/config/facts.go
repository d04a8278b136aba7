package config

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tftriage/internal/model"
)

// Model returns what the analysis needs of the configuration.
func (t *Tree) Model() *model.Config {
	c := &model.Config{
		Resources: map[model.Address]model.Block{}, Incomplete: t.incomplete,
		Files: t.Digests(), ProviderLockHash: t.ProviderLockHash(), Providers: lockedProviders(t.lock),
		RunsPrograms: t.runsPrograms(), Literals: t.literals(),
		OverwritesExisting: t.mayEnable(overwritesExisting), RecordsFailedCreates: t.mayEnable(recordsFailedCreates),
	}
	kind, settings := t.Backend()
	c.Backend = model.NewBackend(kind, func(name string) string { return settings[name] })
	for _, m := range t.modules {
		for key, b := range m.blocks {
			if b[0].kind == "resource" {
				c.Resources[model.Address(m.prefix+key)] = describe(b)
			}
		}
	}
	return c
}

func describe(b block) model.Block {
	out := model.Block{File: b[0].file, Line: b[0].line}
	for _, p := range b.nested("provisioner", "type") {
		if when := attribute(p.Body, "when"); when != nil && keyword(when) == "destroy" {
			out.DestroyProvisioners = true
		} else {
			out.Provisioners = true
		}
	}
	for _, lifecycle := range b.nested("lifecycle") {
		if e := attribute(lifecycle.Body, "prevent_destroy"); e != nil {
			// OpenTofu allows an expression here, which may be true.
			out.PreventDestroy = constant(e) != "false"
		}
		if e := attribute(lifecycle.Body, "create_before_destroy"); e != nil {
			out.CreateBeforeDestroy = constant(e) == "true"
		}
		if e := attribute(lifecycle.Body, "ignore_changes"); e != nil {
			out.IgnoreChanges = ignored(e)
		}
	}
	return out
}

// ignored returns the entries of ignore_changes as dotted paths, or "all".
func ignored(e hcl.Expression) (paths []string) {
	list, diags := hcl.ExprList(e)
	if diags.HasErrors() {
		list = []hcl.Expression{e}
	}
	for _, item := range list {
		paths = append(paths, keyword(item))
	}
	return paths
}

// Backend returns the backend's type and those of its settings that are
// constants. They can hold credentials. The type is "" where none is declared.
func (t *Tree) Backend() (kind string, settings map[string]string) {
	var body hcl.Body
	for _, d := range t.modules[0].ofKind("terraform") {
		for _, b := range nested(d.body(), "backend", "type") {
			kind, body = b.Labels[0], b.Body
		}
		for _, b := range nested(d.body(), "cloud") {
			kind, body = "cloud", b.Body
		}
	}
	settings = map[string]string{}
	if body != nil {
		attributes, _ := body.JustAttributes() // a nested block is an error, but the attributes are still returned
		for name, a := range attributes {
			if text := constant(a.Expr); text != "" {
				settings[name] = text
			}
		}
	}
	return kind, settings
}

// Digests returns each file's digest by "module key/file name"; a root file's has no key.
func (t *Tree) Digests() map[string]string {
	digests := map[string]string{}
	for _, m := range t.modules {
		for name, sum := range m.digests {
			digests[path.Join(m.key, name)] = sum
		}
	}
	return digests
}

// Protected returns the resource blocks that have prevent_destroy.
func (t *Tree) Protected() (blocks []model.Address) {
	for _, m := range t.modules {
		for key, b := range m.blocks {
			if b[0].kind == "resource" && b.mayHold("prevent_destroy") && describe(b).PreventDestroy {
				blocks = append(blocks, model.Address(m.prefix+key))
			}
		}
	}
	slices.Sort(blocks)
	return blocks
}

// ReadsData reports whether any module has a data source.
func (t *Tree) ReadsData() bool {
	return slices.ContainsFunc(t.modules, func(m *module) bool { return len(m.ofKind("data")) > 0 })
}

func (t *Tree) runsPrograms() (found []string) {
	for _, m := range t.modules {
		for _, d := range m.decls {
			for _, name := range programsIn(d) {
				found = append(found, m.prefix+name)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func programsIn(d *decl) (found []string) {
	switch {
	case d.kind == "ephemeral" && len(d.labels) == 2:
		// It is opened during a plan, and may take a lease or send a request.
		found = append(found, blockKey(d))
	case d.kind == "data" && len(d.labels) == 2 && actsWhenRead(d.labels[0], d.body):
		found = append(found, blockKey(d))
	case d.kind == "resource" && len(d.labels) == 2 && slices.Contains(actWhenRefreshed, d.labels[0]):
		found = append(found, blockKey(d))
	case d.kind == "check":
		for _, b := range nested(d.body(), "data", "type", "name") {
			if actsWhenRead(b.Labels[0], func() hcl.Body { return b.Body }) {
				found = append(found, "data."+strings.Join(b.Labels, "."))
			}
		}
	case d.kind == "provider" && len(d.labels) == 1 && d.mayHold("exec") && hasExec(d.body()):
		found = append(found, blockKey(d))
	case d.kind == "terraform":
		for _, encryption := range nested(d.body(), "encryption") {
			for _, kind := range []string{"key_provider", "method"} {
				for _, b := range nested(encryption.Body, kind, "type", "name") {
					if b.Labels[0] == "external" {
						found = append(found, kind+".external."+b.Labels[1])
					}
				}
			}
		}
	}
	return found
}

// actWhenRefreshed holds the resource types whose refresh runs the user's script or request, or starts a cluster.
var actWhenRefreshed = []string{"shell_script", "terracurl_request", "databricks_mount", "databricks_sql_permissions"}

// actsWhenRead reports whether reading a data source runs a program or a query, makes a credential, or sends more than a GET.
func actsWhenRead(kind string, body func() hcl.Body) bool {
	switch kind {
	case "external", "azapi_resource_action", "aws_lambda_invocation", "shell_script", "toolbox_external", "terracurl_request", "command",
		"ansible_vault", "graphql_query", "mssql_query", "postgresql_query", "sql_query",
		"vault_azure_access_credentials", "vault_aws_access_credentials",
		"github_actions_registration_token", "github_actions_organization_registration_token":
		return true
	case "http":
		method := attribute(body(), "method")
		return method != nil && !slices.Contains([]string{"GET", "HEAD"}, constant(method))
	}
	return false
}

// hasExec finds the credential plugin of the kubernetes, kubectl and helm providers.
func hasExec(body hcl.Body) bool {
	if len(nested(body, "exec")) > 0 || attribute(body, "exec") != nil || attribute(body, "kubernetes") != nil {
		return true
	}
	return slices.ContainsFunc(nested(body, "kubernetes"), func(b *hcl.Block) bool { return hasExec(b.Body) })
}
