package scratch

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/source"
)

// The copy's own files sort last, so that they outrank the stack's.
const (
	ownPrefix    = "zzzz_tftriage_"
	overrideFile = ownPrefix + "override.tf"
	callersFile  = ownPrefix + "added_override.tf"
	providerFile = ownPrefix + "providers.tf"
)

// disarm stops the writes that a plan would make, in every module: it switches off
// resource-provider registration, and points each terraform_remote_state at this process.
func (c *Copy) disarm() error {
	locked := map[string]string{}
	for address, version := range source.Locked(c.dir) {
		locked[filepath.Base(address)] = version
	}
	// The two lists differ where an override file changes a module's source.
	modules := slices.AppendSeq(source.Modules(c.dir, c.dataDir()), maps.Values(source.Installed(c.dataDir())))
	done := map[string]bool{}
	for _, module := range modules {
		dir := module.Path(c.dir)
		if c.leadsOutside(dir) {
			return usererr.New("give the module a source that begins with ./ or ../",
				"no plan was made, because the module %s is outside the scratch copy, where a plan could change its files", module.Key)
		}
		if hcl := c.overrides[module.Key]; hcl != nil {
			if err := os.WriteFile(filepath.Join(dir, callersFile), hcl, 0o600); err != nil {
				return err
			}
		}
		if done[dir] {
			continue
		}
		done[dir] = true
		if err := c.disarmModule(dir, locked, module.Key == ""); err != nil {
			return err
		}
	}
	return nil
}

// leadsOutside also catches the link that init makes for a module whose source is an absolute path.
func (c *Copy) leadsOutside(dir string) bool {
	target, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false // the binary reports a missing module
	}
	root, _ := filepath.EvalSymlinks(c.root) // without it, everything is outside
	rel, err := filepath.Rel(root, target)
	return err != nil || !filepath.IsLocal(rel)
}

func (c *Copy) disarmModule(dir string, locked map[string]string, root bool) error {
	providers, err := providerOverrides(dir, locked, root)
	if err != nil {
		return err
	}
	remotes, err := c.remoteStateOverrides(dir)
	if err != nil || len(providers)+len(remotes) == 0 {
		return err
	}
	for _, file := range source.Files(dir) {
		if name := filepath.Base(file); name > overrideFile && source.IsOverride(name) {
			return usererr.New("rename the file", "%s would override the settings that keep a plan from writing", name)
		}
	}
	return os.WriteFile(filepath.Join(dir, overrideFile), append(providers, remotes...), 0o600)
}

func providerOverrides(dir string, locked map[string]string, root bool) ([]byte, error) {
	types := source.ProviderTypes(dir)
	overrides := hclwrite.NewEmptyFile()
	implicitAzAPI := root && locked["azapi"] != ""
	for _, block := range source.Named(dir, "provider") {
		if block.DefRange.Filename == overrideFile {
			continue
		}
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
	if implicitAzAPI {
		text := "provider \"azapi\" {\n  skip_provider_registration = true\n}\n"
		if err := os.WriteFile(filepath.Join(dir, providerFile), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return overrides.Bytes(), nil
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

// vet returns what a plan would run, unless that was allowed.
func (c *Copy) vet() (programs []string, err error) {
	if c.spec.AllowExec {
		return nil, nil
	}
	files, err := source.Snapshot(c.dir, c.dataDir())
	if err != nil {
		return nil, err
	}
	tree, err := config.Load(files)
	if err != nil {
		return nil, err
	}
	return tree.Model().RunsPrograms, nil
}

// refuse returns the error for programs that may not run, or nil for none.
func refuse(programs []string) error {
	if len(programs) == 0 {
		return nil
	}
	return usererr.New("if you know that these change nothing, collect again with --allow-exec",
		"no plan was made, because planning this configuration would run a program or send a request that may write: %s", strings.Join(programs, ", "))
}
