package sweep

import (
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"tftriage/internal/base/shell"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

const correlationVariable = "ARM_CORRELATION_REQUEST_ID"

// contextFile is the frozen context of the job's last attempt.
func (sc *scene) contextFile() string { return sc.Outside("tftriage-context.yaml") }

// freeze does what a pipeline with `tftriage freeze` does before its apply, if the incident has such a pipeline.
// thaw takes the correlation ID away again, as the end of the job does.
func (sc *scene) freeze() (thaw func(), err error) {
	if !sc.Frozen {
		return func() {}, nil
	}
	r := sc.Launch(sc.Command(standin.Pipeline, sc.Product, "freeze", "--plan", rig.PlanFile, "--json", "-o", sc.contextFile())).Wait()
	before := sc.Env
	sc.Env = append(slices.Clone(before), correlationVariable+"="+gjson.Get(r.Stdout, "env."+correlationVariable).Str)
	sc.NewProvider()
	return func() { sc.Env = before }, r.Err()
}

// contextFlag returns the flag that gives diagnose the frozen context, with a space before it, if there is one.
func (sc *scene) contextFlag() string {
	if _, err := os.Stat(sc.contextFile()); err != nil {
		return ""
	}
	return " --context " + shell.POSIX.Command(sc.contextFile())
}
