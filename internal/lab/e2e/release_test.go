//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// The release is built for this machine alone: `make vet` covers the other systems.
const installBothWays = `
git clone -q "file://$SOURCE" clone && cd clone
git remote set-url origin https://git.example.com/ops/tftriage.git
GOBIN="$PWD/../installed" go install ./cmd/tftriage
"$GORELEASER" check
sed "s/goos: \[.*/goos: [$OS]/; s/goarch: \[.*/goarch: [$ARCH]/" .goreleaser.yaml > ../one.yaml
"$GORELEASER" release --snapshot --clean --config ../one.yaml
mkdir ../unpacked && tar -xzf dist/*.tar.gz -C ../unpacked
cd .. && rm -rf clone
`

// It runs alone: a release compiles every dependency afresh, which beside the other tests takes too long.
func TestReleasedBinariesWorkOutsideTheCheckout(t *testing.T) {
	root, err := rig.ModuleRoot()
	must(t, err)
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", installBothWays)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SOURCE="+root, "GORELEASER="+tool(t, "goreleaser"), "OS="+runtime.GOOS, "ARCH="+runtime.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for _, name := range []string{"LICENSE", "docs/verdicts.md", "completions/tftriage.bash", "completions/tftriage.powershell"} {
		if info, err := os.Stat(filepath.Join(dir, "unpacked", name)); err != nil || info.Size() == 0 {
			t.Errorf("the archive lacks %s: %v", name, err)
		}
	}

	s := newStack(t, mainTF(securityGroup("app")))
	s.group("rg-ci")
	s.failApply(standin.Fault{Kind: standin.FailPoll})
	s.Lab.Lift()
	for way, version := range map[string]string{"unpacked": `\d+\.\d+\.\d+-SNAPSHOT`, "installed": `version \S+`} {
		s.Product = filepath.Join(dir, way, "tftriage")
		if r := s.Tftriage("--version"); !regexp.MustCompile(version).MatchString(r.Stdout) {
			t.Errorf("%s: the version is %q", way, r.Output)
		}
		if r := s.Tftriage("demo"); r.Exit != 0 || !strings.HasPrefix(r.Stdout, "DO NOT RETRY. Import") {
			t.Errorf("%s: the demo printed\n%s", way, r.Output)
		}
		if d, exit := s.diagnose(); d.Verdict != model.VerdictImport || exit != 11 {
			t.Errorf("%s: exit %d, %s", way, exit, d.Headline)
		}
	}
}
