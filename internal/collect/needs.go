package collect

import (
	"cmp"
	"context"
	"errors"

	"tftriage/internal/azure/signin"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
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

// gap records that sources are missing or incomplete, and returns the cause as it may be shown.
func (r *round) gap(err error, sources ...model.Source) string {
	gap := model.Gap{Next: cmp.Or(usererr.Hint(err), "collect again")}
	if input, ok := errors.AsType[*inputError](err); ok {
		gap.Input, gap.Command, gap.Variables = true, input.command, input.variables
	} else if refused, ok := errors.AsType[*signin.Error](err); ok {
		gap.Input = true
		if c, ok := any(refused).(interface{ Command() []string }); ok {
			gap.Command = c.Command()
		}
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
