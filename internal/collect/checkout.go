package collect

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/azure/signin"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/source"
)

func (s *Setup) saved() *model.SavedPlan {
	if s.approved == nil {
		return nil
	}
	return s.approved.Saved
}

// findBackend settles which state is read: the one that the run's command lines name; else the
// one that a rerun from this folder would use; else the one in the run's plan or context.
func (s *Setup) findBackend() {
	selected, _ := backend.Selected(s.workDir, s.env)
	s.Checkout.Workspace = cmp.Or(s.workspace, selected, s.Context.Workspace, s.project.Workspace, backend.DefaultWorkspace)
	if selected != "" && selected != s.Checkout.Workspace {
		s.Checkout.Selected = selected
		s.notef("The workspace %s is read, but this folder has %s selected. Switch before you run any command here.", s.workspace, selected)
	}
	s.backend, s.backendErr = backend.Detect(s.workDir, s.env, s.backendConfig)
	saved := s.saved()
	switch {
	case s.backendErr != nil || s.hasConfig:
	case saved != nil && saved.Backend.Type == backend.AzureRM:
		s.backend.Type = backend.AzureRM
	case s.terragrunt:
		s.backendErr = usererr.New("run this where the apply ran, or give the saved plan with --plan", "this Terragrunt unit has no working folder in its cache")
	default:
		s.backendErr = usererr.New("name the stack's folder with --dir, or give the state with --state FILE", "this folder has no configuration, so tftriage cannot tell where the state is")
	}
	if s.backendErr == nil {
		if saved != nil {
			s.backend.Complete(saved.Backend)
		}
		s.backend.Complete(model.Backend{Key: s.Context.BackendKey})
		s.Checkout.Backend = s.backend.Model()
	}
	lock, _ := os.ReadFile(filepath.Join(s.workDir, config.LockFile)) // a stack may have none
	s.Checkout.ProviderLockHash = config.HashProviderLock(lock)
	s.Checkout.VariablesHash = config.HashVariables(os.DirFS(s.Options.Dir))
}

// likelyTool says whether terraform or tofu ran the stack, and what shows it.
func (s *Setup) likelyTool() (tool, origin string) {
	isTofu := func(name string) bool { return strings.Contains(filepath.Base(name), ".tofu") }
	locked := strings.Join(slices.Collect(maps.Keys(source.Locked(s.workDir))), " ")
	switch {
	case s.Options.Binary != "" && s.bin != nil:
		return s.bin.Tool(), "--binary"
	case s.Context.Tool == binary.Terraform || s.Context.Tool == binary.Tofu:
		return s.Context.Tool, s.Context.Origins["tool"]
	case len(ofKind(s.planFiles, encryptedPlan)) > 0:
		return binary.Tofu, "the encrypted plan"
	case s.log != nil && s.log.Tool == binary.Tofu:
		return binary.Tofu, "the apply log"
	case slices.ContainsFunc(source.Files(s.workDir), isTofu) || len(source.Encryption(s.workDir)) > 0 || s.env.Get("TF_ENCRYPTION") != "":
		return binary.Tofu, "the configuration"
	case s.project.Binary != "":
		return s.project.Binary, ProjectFile
	case strings.Contains(locked, "registry.opentofu.org/"):
		return binary.Tofu, "the provider lock file"
	case s.log != nil && s.log.Tool == binary.Terraform:
		return binary.Terraform, "the apply log"
	}
	return "", ""
}

func (s *Setup) findBinary() {
	programs := []string{binary.Terraform, binary.Tofu}
	named := s.Options.Binary
	if s.terragrunt {
		named = cmp.Or(named, s.env.Get("TG_TF_PATH", "TERRAGRUNT_TFPATH"))
	}
	if tool, _ := s.likelyTool(); cmp.Or(named, tool) != "" {
		programs = []string{cmp.Or(named, tool)}
	}
	s.bin, s.binErr = binary.Find(s.env, programs...)
}

// readVersion asks the binary for its version. If tofu has the run's version
// and this one does not, it was tofu that ran.
func (s *Setup) readVersion(ctx context.Context, want string) {
	if s.bin == nil {
		return
	}
	s.Checkout.TerraformVersion, s.binErr = s.bin.Version(ctx, s.Options.Dir)
	if want == "" || want == s.Checkout.TerraformVersion || s.Options.Binary != "" {
		return
	}
	if tofu, err := binary.Find(s.env, binary.Tofu); err == nil {
		if version, _ := tofu.Version(ctx, s.Options.Dir); version == want {
			s.bin, s.binErr, s.Checkout.TerraformVersion = tofu, nil, version
		}
	}
}

// providerSettings returns the arguments of the default azurerm provider.
func (s *Setup) providerSettings() signin.Settings {
	return signin.Settings{Block: s.providerBlocks()[""], Env: s.env}
}

// providerBlocks returns the arguments of each azurerm provider by its alias, as far as they are known without running it.
func (s *Setup) providerBlocks() map[string]map[string]string {
	variables := map[string]cty.Value{}
	for name, text := range s.variableTexts() {
		variables[name] = cty.StringVal(text)
	}
	if s.approved != nil {
		for name, value := range s.approved.Variables.Members {
			if value.Text() != "" {
				variables[name] = cty.StringVal(value.Text())
			}
		}
	}
	types, blocks := source.ProviderTypes(s.workDir), map[string]map[string]string{"": {}}
	for _, provider := range source.Named(s.workDir, "provider") {
		name, arguments := provider.Labels[0], source.Evaluated(provider.Body, variables)
		if alias := arguments["alias"]; cmp.Or(types[name], name) == "azurerm" {
			if blocks[alias] == nil {
				blocks[alias] = map[string]string{}
			}
			maps.Copy(blocks[alias], arguments)
		}
	}
	return blocks
}
