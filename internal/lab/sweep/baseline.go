package sweep

import (
	"os"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/rig"
)

var existingID = regexp.MustCompile(`resource with the ID "([^"]+)" already exists`)

// baselines tries what people do without a diagnosis: press Retry, and then import whatever the
// errors name. Both get more than their due: the cause is fixed, the lock released, and Azure
// has finished, before they begin.
func (sc *scene) baselines() (retry, imported Outcome) {
	sc.Lab.Lift()
	sc.Lab.Finish()
	sc.releaseLock()
	sc.NewProvider()
	_ = os.Remove(sc.Path(scriptFails)) // most incidents have none
	for blocks := ""; ; {
		r := sc.Terraform(append([]string{"apply", "-json", "-auto-approve"}, sc.stack.Flags...)...)
		errors, more := readErrors(r.Stdout)
		stopped := ""
		if r.Exit != 0 {
			stopped = "the apply failed: " + oncall.Gist(errors)
		}
		// An "already exists" that the next import clears is the second method's way of working, not a harm.
		if imported = sc.judge(collisions(errors), stopped); blocks == "" {
			retry = imported
		}
		if more == "" || strings.Contains(blocks, more) || sc.Write("imports.tf", blocks+more) != nil {
			return retry, imported
		}
		blocks += more
	}
}

// readErrors returns the errors of a -json log, and an import block for each object that they say exists.
func readErrors(log string) (errors, blocks string) {
	for line := range strings.Lines(log) {
		if diagnostic := gjson.Get(line, "diagnostic"); diagnostic.Get("severity").Str == "error" {
			summary := diagnostic.Get("summary").Str
			errors += summary + "\n"
			if m := existingID.FindStringSubmatch(summary); m != nil {
				blocks += rig.ImportBlock(diagnostic.Get("address").Str, m[1])
			}
		}
	}
	return errors, blocks
}
