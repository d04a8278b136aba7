package scratch

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/source"
	"tftriage/internal/usererr"
)

// The copy's own files sort last, so that they outrank the stack's.
const (
	ownPrefix    = "zzzz_tftriage_"
	overrideFile = ownPrefix + "override.tf"
	providerFile = ownPrefix + "providers.tf"
)

// disarm switches off resource-provider registration, which is a write, in
// every provider block of every module.
func (c *Copy) disarm() error {
	locked := map[string]string{}
	for address, version := range source.Locked(c.dir) {
		locked[filepath.Base(address)] = version
	}
	for _, module := range source.Modules(c.dir, c.dataDir()) {
		dir := module.Path(c.dir)
		if rel, err := filepath.Rel(c.root, dir); err != nil || !filepath.IsLocal(rel) {
			return usererr.New("give the module a source that begins with ./ or ../", "module %s lies outside the scratch copy", module.Key)
		}
		if err := disarmModule(dir, locked, module.Key == ""); err != nil {
			return err
		}
	}
	return nil
}

func disarmModule(dir string, locked map[string]string, root bool) error {
	types := source.ProviderTypes(dir)
	overrides := hclwrite.NewEmptyFile()
	implicitAzAPI := root && locked["azapi"] != ""
	for _, file := range source.Files(dir) {
		if filepath.Base(file) == overrideFile {
			continue
		}
		for _, block := range source.Named(source.Body(file), "provider") {
			name, alias := block.Labels[0], source.Literals(block.Body)["alias"]
			kind := cmp.Or(types[name], name)
			implicitAzAPI = implicitAzAPI && (kind != "azapi" || alias != "")
			if kind != "azurerm" && kind != "azapi" && kind != "azurestack" || !root && isProxy(block) {
				continue
			}
			body := overrides.Body().AppendNewBlock("provider", block.Labels).Body()
			if alias != "" {
				body.SetAttributeValue("alias", cty.StringVal(alias))
			}
			stopRegistration(body, source.Attributes(block.Body), kind, locked[kind])
		}
	}
	if implicitAzAPI {
		text := "provider \"azapi\" {\n  skip_provider_registration = true\n}\n"
		if err := os.WriteFile(filepath.Join(dir, providerFile), []byte(text), 0o600); err != nil {
			return err
		}
	}
	if len(overrides.Body().Blocks()) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, overrideFile), overrides.Bytes(), 0o600)
}

// isProxy reports whether a module's provider block only stands for one that its caller passes.
func isProxy(block *hcl.Block) bool {
	for name := range source.Attributes(block.Body) {
		if name != "alias" && name != "version" {
			return false
		}
	}
	return len(source.Blocks(block.Body, hcl.BlockHeaderSchema{Type: "features"})) == 0
}

// stopRegistration sets the argument that the provider's version knows. A wrong
// guess at an unlocked version fails the plan, and registers nothing.
func stopRegistration(body *hclwrite.Body, given hcl.Attributes, kind, version string) {
	const skip = "skip_provider_registration"
	major, _, _ := strings.Cut(version, ".")
	if kind != "azurerm" || major == "2" || major == "3" || major == "" && given[skip] != nil {
		body.SetAttributeValue(skip, cty.True)
		return
	}
	body.SetAttributeValue("resource_provider_registrations", cty.StringVal("none"))
	for _, name := range []string{skip, "resource_providers_to_register"} {
		if given[name] != nil {
			body.SetAttributeValue(name, cty.NullVal(cty.DynamicPseudoType))
		}
	}
}

// vet refuses a configuration that would run a program or an action, unless that was allowed.
func (c *Copy) vet() error {
	if c.spec.AllowExec {
		return nil
	}
	files, err := source.Snapshot(c.dir, c.dataDir())
	if err != nil {
		return err
	}
	tree, err := config.Load(files)
	if err != nil {
		return err
	}
	if programs := tree.Model().RunsPrograms; len(programs) > 0 {
		return usererr.New("if they change nothing, collect again with --allow-exec",
			"a plan of this configuration runs programs or actions: %s", strings.Join(programs, ", "))
	}
	return nil
}
