package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/model"
)

func TestEveryScreen(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {200, 60}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			sc := start(t, &fakeService{snapshot: constructed("")}, size[0], size[1]).sees("Do this next")
			for _, screen := range []struct{ key, shows string }{
				{"1", "▸ Suspend the pipelines."},
				{"2", "$ terraform plan -out=tfplan"},
				{"enter", "── runbook import"},
				{"3", "ADDRESS"},
				{"enter", "Why it is “created not recorded”"},
				{"4", "run failed 14:01:00Z ▼"},
				{"5", "platform states: The cause of the failure is fixed"},
				{"6", "Activity Log ✗ failed activity-log.json: 403"},
				{"7", "Apply log apply.log"},
				{"?", "Keys everywhere"},
			} {
				sc.press(screen.key).sees(screen.shows,
					"DO NOT RETRY Import 1 resource first.", "! The run came from a workstation.",
					"? lock still held", "confirm that the job is dead")
			}
		})
	}
}

func TestMatrixSearchFilterAndFold(t *testing.T) {
	sc := start(t, &fakeService{snapshot: constructed("")}, 119, 24).sees("Do this next").press("3")
	sc.press("/", "S", "U", "B", "n", "e", "t").sees("1 of 3 rows", "▸ · module.net.azurerm_subnet.app").lacks("azurerm_resource_group")
	sc.press("q").sees("No row matches").press("esc").sees("1 of 3, worst first")

	sc.press("/").write("sub").sees("1 of 3 rows", "▸ · module.net.azurerm_subnet.app")
	sc.press("ctrl+u").write("/Subscriptions/0/").sees("1 of 3 rows", "▸ + module.net.azurerm_virtual_network").press("esc")

	sc.press("f").sees("class: created not recorded · 1 of 3 rows")
	sc.press("f").sees("class: pending").press("f", "f").lacks("class:")

	sc.press("m").sees("[+] module.net 2 rows, worst: created not recorded", "[+] root module 1 row").lacks("azurerm_subnet")
	sc.press("enter").sees("[-] module.net", "· azurerm_subnet.app")
	sc.press("down", "down", "space").sees("▸ + [+] module.net").lacks("azurerm_subnet")
	sc.press("/").write("subnet").sees("· azurerm_subnet.app")
}

func TestRowDetail(t *testing.T) {
	sc := start(t, &fakeService{snapshot: constructed("")}, 100, 60).sees("Do this next").press("3", "enter")
	sc.sees(
		"the log shows that Azure accepted it",
		`PROPERTY CONFIG STATE AZURE location "west" (not known) "north" ! a difference here forces a replace`,
		"timeout · Timeout │ polling after CreateOrUpdate │ failed",
		"write completed · this run", "caller deployer correlation corr-1",
		"Depends on ✓ azurerm_resource_group.app (converged)", "Needed by · module.net.azurerm_subnet.app (pending)",
	)
	sc.press("C").copied("/subscriptions/0/vnet").press("esc").sees("ADDRESS")
}

func TestTimelineSharesOneAxis(t *testing.T) {
	s := still(t, constructed(""), 100, 30, "NO_COLOR=1")
	s.show(tabTimeline)
	columnOf := func(lineWith, mark string) int {
		for line := range strings.Lines(ansi.Strip(s.View().Content)) {
			if before, _, ok := strings.Cut(line, mark); ok && strings.Contains(line, lineWith) {
				return ansi.StringWidth(before)
			}
		}
		t.Fatalf("no %q beside %q in\n%s", mark, lineWith, ansi.Strip(s.View().Content))
		return 0
	}
	failure := columnOf("run failed", "▼")
	if got := columnOf("virtual_network", "━✗"); got != failure {
		t.Errorf("the failed create ends in column %d, and the run fails in %d", got, failure)
	}
	if got := columnOf("az write", "═✓"); got <= failure {
		t.Errorf("Azure's write ends in column %d, not after the failure in %d", got, failure)
	}
	columnOf("untimed", "time not known")
	columnOf("portal-edit", "◀ 2026-04-12 11:30:00Z")
	s.Update(keyPress("z"))
	if columnOf("portal-edit", foreignBar) >= columnOf("resource_group", terraformBar) {
		t.Error("the other caller's earlier write is not drawn before the run")
	}
}

func TestStepsCopyTickAndResume(t *testing.T) {
	service := &fakeService{snapshot: constructed("")}
	sc := start(t, service, 80, 24).sees("step 1 of 3").press("space").sees("step 2 of 3")
	sc.press("c").copied("terraform plan -out=tfplan")
	sc.press("enter", "down", "c").copied("Is this yours?").sees("[x] 1. Suspend", "1 of 3 done")
	if next := sc.press("up", "space").quit("ctrl+c").Next; next == nil || next.Kind != model.StepAsk {
		t.Errorf("the next step on quitting is %+v", next)
	}
	start(t, service, 80, 24).sees("step 3 of 3")
}

func TestATickDoesNotOutliveItsVerdict(t *testing.T) {
	d := constructed("").Diagnosis
	ticks := tickSet(stepKeys(d))
	d.Verdict = model.VerdictRerun
	if next := nextStep(d, stepKeys(d), ticks); next != 1 {
		t.Errorf("the next step is %d, want the plan: only the suspended pipelines stay ticked", next)
	}
}

func TestStatementForm(t *testing.T) {
	service := &fakeService{snapshot: constructed("")}
	service.attest = func(st model.Statement) error {
		if st.Reason == "x" {
			return errors.New("the disk is full")
		}
		return nil
	}
	sc := start(t, service, 80, 24).sees("Do this next").press("5", "a").sees("(•) The job that holds the lock has ended", "About lock-1")
	sc.press("enter", "enter", "enter", "enter").sees("A statement needs a reason")
	sc.press("x", "enter").sees("the disk is full", "Reason x")
	sc.press("backspace").write("job 12 is cancelled").press("enter")
	sc.sees("on-call states: The job that holds the lock has ended about lock-1 reason “job 12 is cancelled” time 2026-04-12 14:10:00Z")
	sc.press("down", "u", "enter").write("it was job 13").press("enter").sees("on-call stated, since withdrawn")

	outcome := sc.press("a", "enter", "enter", "enter").write("half a thought").quit("ctrl+c")
	if outcome.Draft != "half a thought" {
		t.Errorf("the draft is %q", outcome.Draft)
	}
}

func TestRehearsalShowsAReplace(t *testing.T) {
	sc := start(t, &fakeService{snapshot: constructed("")}, 80, 24).sees("Do this next")
	sc.press("p").sees("✗ azurerm_subnet.app: WOULD BE REPLACED, because of name").lacks("Rehearsing")
}

func TestReadOnlyCaseSaysSo(t *testing.T) {
	snapshot := constructed("")
	snapshot.ReadOnly = "A bundle is read-only."
	service := &fakeService{snapshot: snapshot}
	sc := start(t, service, 80, 24).sees("Do this next")
	for _, keys := range [][]string{{"a"}, {"r"}, {"p"}, {"5", "u"}, {"7", "down", "enter"}} {
		sc.press(keys...).sees("✗ A bundle is read-only.")
	}
	sc.press("2", "space").sees("[x] 1.", "this session only")
	if ticks := sc.quit("q").Ticks; len(ticks) > 0 {
		t.Errorf("ticks were saved: %v", ticks)
	}
}

func TestAnOldSafeVerdictShowsItsAge(t *testing.T) {
	snapshot := constructed("")
	snapshot.Diagnosis.SafeToRerun, snapshot.Diagnosis.Headline = true, "SAFE TO RETRY. All agree."
	start(t, &fakeService{snapshot: snapshot}, 80, 24).sees("SAFE TO RETRY All agree.")
	snapshot.Diagnosis.AsOf = at(-3 * 3600)
	start(t, &fakeService{snapshot: snapshot}, 80, 24).sees("SAFE TO RETRY As of 3 hours ago (r collects again).")
}

func TestSafeIsWithdrawnWhenTheCaseCannotBeRead(t *testing.T) {
	snapshot := constructed("")
	d := snapshot.Diagnosis
	d.Verdict, d.SafeToRerun, d.Headline = model.VerdictRerun, true, "SAFE TO RETRY. All agree."
	service := &fakeService{snapshot: snapshot}
	sc := start(t, service, 80, 24).sees("SAFE TO RETRY")
	service.change(func() { service.changed, service.loadErr = true, errors.New("the manifest is cut short") })
	sc.sees("DO NOT RETRY", "the manifest is cut short").lacks("SAFE TO RETRY", "Suspend")
	if outcome, err := sc.press("q").end(); err == nil || outcome.Diagnosis != nil {
		t.Errorf("quitting gave %+v and the error %v", outcome.Diagnosis, err)
	}
}
