package rig

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// OverrideFile is what ReadFolder adds to each module. Terraform merges override files in order of name.
const OverrideFile = "zz_lab_override.tf"

// ReadFolder returns the files of a Terraform folder, unedited, for Spec.Files or WriteAll. It
// leaves out what a run leaves behind. It adds override files, which put the state in the stand-in
// under app.tfstate, ask for the mirror's providers, and make azurerm sign in from the environment.
func ReadFolder(dir string) (map[string]string, error) {
	// NewStack's own versions.tf would configure azurerm a second time.
	files := map[string]string{"versions.tf": ""}
	modules := map[string][]*hclwrite.Block{}
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && leftBehind(entry.Name()):
			return fs.SkipDir
		case entry.IsDir(), leftBehind(entry.Name()):
			return nil
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = string(data)
		if err != nil || path.Ext(name) != ".tf" {
			return err
		}
		parsed, problems := hclwrite.ParseConfig(data, name, hcl.InitialPos)
		if problems.HasErrors() {
			return problems
		}
		modules[path.Dir(name)] = append(modules[path.Dir(name)], parsed.Body().Blocks()...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	if modules["."] == nil {
		return nil, fmt.Errorf("%s has no Terraform configuration in a .tf file", dir)
	}
	for module, blocks := range modules {
		files[path.Join(module, OverrideFile)] = override(blocks, module == ".")
	}
	return files, nil
}

func leftBehind(name string) bool {
	return name == ".git" || strings.HasPrefix(name, ".terraform") || strings.HasSuffix(name, ".tfstate") || strings.Contains(name, ".tfstate.")
}

// override is the override file of a module with the given blocks.
func override(blocks []*hclwrite.Block, root bool) string {
	file := hclwrite.NewFile()
	terraform := file.Body().AppendNewBlock("terraform", nil).Body()
	terraform.SetAttributeValue("required_version", cty.StringVal(">= 1.0"))
	required := terraform.AppendNewBlock("required_providers", nil).Body()
	// The mirror has one version of each, so any version will do.
	for _, name := range []string{"azurerm", "azuread", "random"} {
		if name == "azurerm" && root || requires(blocks, name) {
			required.SetAttributeValue(name, cty.ObjectVal(map[string]cty.Value{
				"source": cty.StringVal("registry.terraform.io/hashicorp/" + name), "version": cty.StringVal(">= 1.0"),
			}))
		}
	}
	providers := slices.DeleteFunc(slices.Clone(blocks), func(b *hclwrite.Block) bool {
		return b.Type() != "provider" || !slices.Equal(b.Labels(), []string{"azurerm"})
	})
	if root && len(providers) == 0 {
		providers = append(providers, hclwrite.NewBlock("provider", nil))
	}
	for _, own := range providers {
		configureForLab(file.Body().AppendNewBlock("provider", []string{"azurerm"}).Body(), own.Body())
	}
	if !root {
		return string(file.Bytes())
	}
	return string(file.Bytes()) + "terraform {\n" + AzureBackend("app.tfstate") + "}\n"
}

// requires reports whether a module names a provider in its required_providers.
func requires(blocks []*hclwrite.Block, provider string) bool {
	return slices.ContainsFunc(blocks, func(b *hclwrite.Block) bool {
		required := b.Body().FirstMatchingBlock("required_providers", nil)
		return b.Type() == "terraform" && required != nil && required.Body().GetAttribute(provider) != nil
	})
}

// configureForLab gives a provider block the settings of Versions. It keeps the folder's own
// features, and unsets every argument, since those name a cloud, a subscription or a way to sign in.
func configureForLab(lab, own *hclwrite.Body) {
	for _, name := range slices.Sorted(maps.Keys(own.Attributes())) {
		switch name {
		case "alias", "storage_use_azuread":
			lab.SetAttributeRaw(name, own.GetAttribute(name).Expr().BuildTokens(nil))
		case "version":
			lab.SetAttributeValue(name, cty.StringVal(">= 1.0"))
		default:
			lab.SetAttributeValue(name, cty.NullVal(cty.String))
		}
	}
	lab.SetAttributeValue("resource_provider_registrations", cty.StringVal("none"))
	features := lab.AppendNewBlock("features", nil).Body()
	features.AppendNewBlock("storage", nil).Body().SetAttributeValue("data_plane_available", cty.False)
	if theirs := own.FirstMatchingBlock("features", nil); theirs != nil {
		for _, feature := range theirs.Body().Blocks() {
			if feature.Type() != "storage" {
				features.AppendBlock(feature)
			}
		}
	}
}
