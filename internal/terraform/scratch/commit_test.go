//go:build unix

package scratch_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/scratch"
)

// shell runs a script at the top of the checkout, and returns its output.
func (c *checkout) shell(script string) string {
	c.t.Helper()
	const git = `git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }; `
	cmd := exec.Command("sh", "-ec", git+script)
	cmd.Dir, cmd.Env = c.top, c.spec.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// raw returns a file of a new copy, named from the stack, and fails if making the copy changed the checkout or its repository.
func (c *checkout) raw(name string) string {
	c.t.Helper()
	before := tree(c.t, c.top)
	out, err := c.copy().Pull(c.t.Context(), "default")
	must(c.t, err)
	if !maps.Equal(before, tree(c.t, c.top)) {
		c.t.Error("the checkout changed")
	}
	dir, _, _ := strings.Cut(string(out), "\n")
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(c.t, err)
	return string(data)
}

func (c *checkout) wantRefusal(hint string) {
	c.t.Helper()
	if _, err := scratch.New(c.t.Context(), c.spec); !strings.Contains(usererr.Hint(err), hint) {
		c.t.Errorf("got %v, with the step %q; want %q", err, usererr.Hint(err), hint)
	}
}

func TestACommitIsCheckedOutAsGitWould(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		".gitattributes": "*.ps1 text eol=crlf\n", "stack/setup.ps1": "a\nb\n", "stack/setup.sh": "a\nb\n",
		"stack/main.tf": `module "m" { source = "../linked/m" }`, "linked": "-> real", "real/m/main.tf": "# old",
	})
	c.commit()
	c.write(map[string]string{".gitattributes": "", "real/m/main.tf": "# new"})
	c.commit()
	c.spec.Commit = "HEAD~1"
	for name, want := range map[string]string{"setup.ps1": "a\r\nb\r\n", "setup.sh": "a\nb\n", "../linked/m/main.tf": "# old"} {
		if got := c.raw(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	c.shell("git config core.autocrlf true")
	if got := c.raw("setup.sh"); got != "a\r\nb\r\n" {
		t.Errorf("with core.autocrlf the file is %q", got)
	}
}

func TestASubmoduleIsCopiedAtTheCommitThatWasRecorded(t *testing.T) {
	t.Parallel()
	modules := newCheckout(t, map[string]string{"net/main.tf": "# old"})
	modules.commit()
	c := newCheckout(t, map[string]string{"stack/main.tf": `module "m" { source = "../modules/net" }`})
	c.commit()
	c.shell("git submodule add -q " + modules.top + " modules; git commit -qm add; echo '# new' >modules/net/main.tf; (cd modules; git commit -qam new); git commit -qam bump")
	c.spec.Commit = "HEAD~1"
	if got := c.raw("../modules/net/main.tf"); got != "# old" {
		t.Errorf("the module is %q", got)
	}
	c.spec.Commit = "HEAD"
	if paths, err := scratch.RevertPaths(t.Context(), c.spec, "HEAD~1"); err != nil || !slices.Equal(paths, []string{"modules"}) {
		t.Errorf("to revert: %q, %v", paths, err)
	}
	c.shell("git submodule deinit -q modules")
	c.wantRefusal("git submodule update")
}

func TestNoFilterOrHookRuns(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{".gitattributes": "*.zip filter=store\n", "stack/main.tf": "", "stack/app.zip": "content"})
	c.commit()
	c.shell(`git config filter.store.clean 'touch ran; sed s/content/pointer/'; git config filter.store.smudge 'touch ran; cat'
		git config filter.store.required true; git add --renormalize .; git commit -qm store; rm ran; touch -t 200001010000 stack/app.zip
		mkdir -p .git/hooks; printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >.git/hooks/post-index-change; chmod +x .git/hooks/*`)
	c.spec.Commit = "HEAD"
	if got := c.raw("app.zip"); got != "content" {
		t.Errorf("the filtered file is %q", got)
	}
	repo, err := gitinfo.Open(t.Context(), c.spec.Dir, c.spec.Env)
	must(t, err)
	if changes, err := repo.Changes(t.Context(), "."); err != nil || len(changes) > 0 {
		t.Errorf("changes: %v, %v", changes, err)
	}
	c.spec.Commit = "HEAD~1"
	c.wantRefusal("check out that commit")
	if _, err := os.Stat(filepath.Join(c.top, "ran")); err == nil {
		t.Error("a filter or a hook ran")
	}
}

func TestAMissingCommitIsFetchedIntoTheCopyAlone(t *testing.T) {
	t.Parallel()
	origin := newCheckout(t, map[string]string{"stack/main.tf": "# ran"})
	origin.commit()
	ran := origin.shell("git rev-parse HEAD")
	origin.shell("echo '# later' >stack/main.tf; git commit -qam later")
	c := newCheckout(t, nil)
	c.shell("git clone -q --depth=1 file://" + origin.top + " .")
	c.spec.Commit = ran
	c.wantRefusal("git fetch")
	c.spec.Fetch = true
	if got := c.raw("main.tf"); got != "# ran" {
		t.Errorf("the file is %q", got)
	}
	c.spec.Commit = strings.Repeat("a", 40)
	c.wantRefusal("git fetch origin aaaa")
}

func TestARevertCoversThisStackAloneAcrossAMerge(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"stack/main.tf": "module \"a\" { source = \"../a\" }\nmodule \"own\" { source = \"./own\" }\n", "stack/own/main.tf": "", "stack/files/x.sh": "",
		"stack/nested/main.tf": "", "a/main.tf": "", "other/main.tf": "",
	})
	c.commit()
	c.shell(`git checkout -qb topic; git rm -qr a; echo 'module "own" { source = "./own" }' >stack/main.tf
		for f in stack/new.tf stack/own/main.tf stack/files/x.sh stack/nested/main.tf other/main.tf; do echo '# new' >$f; done
		git add -A; git commit -qm change; git checkout -q -; git merge -q --no-ff -m merge topic`)
	want := []string{"a/main.tf", "stack/files/x.sh", "stack/main.tf", "stack/new.tf", "stack/own/main.tf"}
	if paths, err := scratch.RevertPaths(t.Context(), c.spec, "HEAD~1"); err != nil || !slices.Equal(paths, want) {
		t.Errorf("got %q, %v", paths, err)
	}
}

func TestACheckoutOfAnotherUserIsExplained(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"stack/main.tf": ""})
	c.commit()
	c.spec.Commit, c.spec.Env = "HEAD", append(c.spec.Env, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "GIT_CONFIG_NOSYSTEM=1")
	if _, err := gitinfo.Open(t.Context(), c.spec.Dir, c.spec.Env); !errors.Is(err, gitinfo.ErrOtherOwner) {
		t.Errorf("got %v", err)
	}
	c.wantRefusal("safe.directory ")
}
