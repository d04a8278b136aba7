package collect

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"tftriage/internal/azure/signin"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

// inputError is the lack of something that only the user can supply.
type inputError struct {
	error
	command, variables []string
}

func (e *inputError) Unwrap() error { return e.error }

// needInput marks an error as missing input, which the command supplies.
func needInput(err error, command ...string) error {
	return &inputError{error: err, command: command}
}

// again returns the command that adds a round to this case with more flags. A check of the recovery or of drift has no such case.
func (r *round) again(flags ...string) []string {
	if r.Options.NoRun {
		return nil
	}
	name := r.caseDir
	if filepath.Dir(name) == casefile.DefaultRoot(r.env) {
		name = filepath.Base(name)
	}
	return append([]string{"tftriage", "diagnose", name, "--collect"}, flags...)
}

// missingBackendSettings names what a partial azurerm backend block leaves out and nothing has supplied.
func (r *round) missingBackendSettings() error {
	if r.backendErr != nil || r.backend.Type != backend.AzureRM {
		return nil
	}
	var names, flags []string
	for _, name := range []string{"storage_account_name", "container_name", "key"} {
		if r.backend.Settings[name] == "" {
			names, flags = append(names, name), append(flags, "--backend-config", name+"="+strings.ToUpper(name))
		}
	}
	if names == nil {
		return nil
	}
	return needInput(usererr.New("give what the pipeline gives to `terraform init` with --backend-config, or put it in "+ProjectFile,
		"the backend block does not set %s", strings.Join(names, ", ")), r.again(flags...)...)
}

// gap records that sources are missing or incomplete, and returns the cause as it may be shown.
func (r *round) gap(err error, sources ...model.Source) string {
	gap := model.Gap{Next: cmp.Or(usererr.Hint(err), "collect again")}
	if input, ok := errors.AsType[*inputError](err); ok {
		gap.Input, gap.Command, gap.Variables = true, input.command, input.variables
	} else if refused, ok := errors.AsType[*signin.Error](err); ok {
		gap.Input, gap.Command = true, refused.Command()
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("collecting was interrupted")
	}
	gap.Cause = r.mask(r.sofar(), err.Error())
	for _, gap.Source = range sources {
		r.keep(r.store.Fail(gap))
	}
	return gap.Cause
}
