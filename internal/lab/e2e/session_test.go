//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/lab/standin"
)

const sessionNetwork = `
resource "azurerm_virtual_network" "main" {
  name                = "vnet-session"
  location            = "westeurope"
  resource_group_name = "rg-session"
  address_space       = ["10.1.0.0/16"]
}
`

// tmuxWindow is a shell in a tmux server of the test's own.
type tmuxWindow struct {
	t    *testing.T
	tmux func(args ...string) string
}

func openTmux(t *testing.T, s *stack) *tmuxWindow {
	t.Helper()
	program := tool(t, "tmux")
	// A socket's path must be short, which a test's own folder is not.
	sockets, err := os.MkdirTemp("", "tmux")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	env := append(s.Environ(standin.Responder), "TMUX_TMPDIR="+sockets, "TMUX=", "LC_ALL=C.UTF-8", "PS1=ready> ", "SHELL=/bin/sh", "USER=on-call")
	w := &tmuxWindow{t, func(args ...string) string {
		t.Helper()
		cmd := exec.Command(program, append([]string{"-u", "-L", "tftriage", "-f", os.DevNull}, args...)...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v\n%s", args, err, out)
		}
		return string(out)
	}}
	w.tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", s.Dir, "sh", "-i")
	t.Cleanup(func() { w.tmux("kill-session") })
	w.tmux("set", "-g", "set-clipboard", "on")
	return w.sees("ready>")
}

func (w *tmuxWindow) press(keys ...string) *tmuxWindow {
	w.tmux(append([]string{"send-keys"}, keys...)...)
	return w
}

func (w *tmuxWindow) enter(text string) *tmuxWindow { return w.press("-l", text).press("Enter") }

// run starts the product in the shell, which then prints the exit code and whether the terminal is as it was.
func (w *tmuxWindow) run(args ...string) *tmuxWindow {
	w.enter(`printf '\033[H\033[2J'; was=$(stty -g); ` + text.Shell(append([]string{product(w.t)}, args...)...) +
		`; code=$?; [ "$was" = "$(stty -g)" ] && echo "exit $code, terminal" restored`)
	return w
}

func (w *tmuxWindow) text() string {
	return strings.Join(strings.Fields(w.tmux("capture-pane", "-p", "-J")), " ")
}

func (w *tmuxWindow) until(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("waited in vain for %q:\n%s", what, w.tmux("capture-pane", "-p"))
		}
	}
}

func (w *tmuxWindow) sees(texts ...string) *tmuxWindow {
	w.t.Helper()
	for _, text := range texts {
		w.until(text, func() bool { return strings.Contains(w.text(), text) })
	}
	return w
}

// left waits for the product to exit, and returns the case that it named.
func (w *tmuxWindow) left(code string) string {
	w.t.Helper()
	w.sees("exit " + code + ", terminal restored")
	if modes := w.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"); modes != "0 1\n" {
		w.t.Errorf("alternate screen and cursor are %q, want off and visible", modes)
	}
	named := regexp.MustCompile(`Case: (\S+)`).FindStringSubmatch(w.text())
	if named == nil {
		w.t.Fatalf("the scrollback names no case:\n%s", w.text())
	}
	return named[1]
}

func TestSessionInTmux(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(sessionNetwork))
	id := s.group("rg-session") + "/providers/Microsoft.Network/virtualNetworks/vnet-session"
	s.failApply(standin.Fault{Kind: standin.Hang, Match: "/vnet-session"})
	s.Lab.Lift()
	w, imports := openTmux(t, s), filepath.Join(t.TempDir(), "imports.tf")

	s.readOnly(func() {
		// Ctrl-C while a source hangs keeps the others.
		s.Lab.Inject(standin.Fault{Kind: standin.Stall, Reads: true, API: standin.APIActivityLog})
		w.run().sees("Apply log apply.log", "Approved plan tfplan", "Collect the evidence")
		w.press("/").enter("identity").sees("▸ Identity").press("Enter", "C-u").enter(standin.Pipeline.ObjectID()).sees(standin.Pipeline.ObjectID() + " given")
		w.press("r").sees("DO NOT RETRY YET", "Run context ✓ done", "State ✓ done")
		w.press("3").sees("virtual_network.main create –")
		w.press("C-c").sees("The collection was cut short")
		dir := w.left("1")
		s.Lab.Lift()

		w.run(dir).sees("[1 Verdict]", "Do this next").press("r")
		w.sees("Collected at", "DO NOT RETRY Import 1 resource", "job-dead")
		w.tmux("resize-window", "-x", "200", "-y", "60")
		w.press("3", "Enter").sees("created, not recorded", "virtualNetworks/write", "correlation")
		w.press("4").sees("tf create", "az write")

		w.press("a").sees("(•) The job that holds the lock has ended").press("Enter", "Enter", "Enter").enter("the agent is gone")
		w.sees("✓ no active writer").press("5").sees("on-call states:", "“the agent is gone”")

		w.press("p").sees("The rehearsal, on a copy of the state", "azurerm_virtual_network.main: ")
		w.press("i").sees("Write the import blocks").press("C-u").enter(imports).sees("Wrote")
		w.press("2").sees("✓ post-import plan", "[x] 1.", "▸ [ ] 2.").press("Space").sees("[x] 2.").press("C")
		w.until("the checklist in the clipboard", func() bool { return w.tmux("list-buffers") != "" })
		if copied := w.tmux("show-buffer"); !strings.Contains(copied, "force-unlock") {
			t.Errorf("the clipboard holds %q", copied)
		}
		w.tmux("resize-window", "-x", "30", "-y", "8")
		w.sees("DO NOT RETRY", "Enlarge the window")
		w.tmux("resize-window", "-x", "80", "-y", "24")
		w.sees("[2 Steps]").press("q").left("11")
		w.sees("DO NOT RETRY. Import 1 resource")

		w.run(dir).sees("step 3 of").press("C-c").left("11")
	})
	if blocks, err := os.ReadFile(imports); err != nil || !strings.Contains(string(blocks), id) {
		t.Errorf("the import blocks lack %s (%v):\n%s", id, err, blocks)
	}
}
