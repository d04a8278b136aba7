package applylog

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

const wantBusy = "1 azurerm_subnet.a create failed\n1 azurerm_subnet.a: conflict/refused AnotherOperationInProgress\nattempts 1, ended true"

func boxed(text string) string {
	return "╷\n│ " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n│ ") + "\n╵\n"
}

// withPrefix puts a prefix before each line. A %d in it is the line's number.
func withPrefix(prefix, text string) string {
	var b strings.Builder
	n := 7
	for line := range strings.Lines(text) {
		n++
		b.WriteString(strings.TrimRight(strings.ReplaceAll(prefix, "%d", fmt.Sprint(n))+line, " \n") + "\n")
	}
	return b.String()
}

func TestAnyRepeatedPrefix(t *testing.T) {
	for _, prefix := range []string{
		"infra-1  | ", "\x1b[36mterraform_1  |\x1b[0m ", "TestNetwork 2030-01-02T03:04:05Z logger.go:%d: ", "Step #2 - \"apply\": ", "#12 %d.31 ",
		"Jan 02 03:04:05 agent runner[%d]: ", "2030-01-02T03:04:05.1Z stdout F ", "    deploy_test.go:%d: ", "%d\t", "out: ",
	} {
		for _, failure := range []string{"\n" + busy, boxed(busy)} {
			text := "starting\n" + withPrefix(prefix, planOf("n")+startA+failure)
			if log := read(t, text); outline(log) != wantBusy || log.Plan == nil {
				t.Errorf("%s\ngives plan %v and\n%s", text, log.Plan, outline(log))
			}
		}
	}
}

func TestServicesOfOneLogAreApart(t *testing.T) {
	text := withPrefix("net-1 | ", startA) + withPrefix("app-1 | ", refreshOf("1")+startA+doneA+applied) + withPrefix("net-1 | ", boxed(busy))
	if each := read(t, text).Each(); len(each) != 2 || outline(each[0]) != wantBusy || !each[1].Succeeded {
		t.Errorf("got %d applies, the first\n%s", len(each), outline(each[0]))
	}
}

func TestErrorsWithoutTheirOutput(t *testing.T) {
	const want = "1 azurerm_subnet.a: conflict/refused AnotherOperationInProgress\nattempts 1, ended true"
	terratest := func(stderr string) string {
		return "    apply.go:15: \n        \tError Trace:\tapply.go:15\n        \tError:      \tReceived unexpected error:\n" +
			withPrefix("        \t            \t", "FatalError{Underlying: error while running command: exit status 1; "+stderr+"}") + "        \tTest:       \tTestNetwork\n"
	}
	for _, text := range []string{busy, boxed(busy), strings.TrimPrefix(boxed(busy), "╷\n│ "), terratest(boxed(busy)), terratest("\n" + busy)} {
		if got := outline(read(t, text)); got != want {
			t.Errorf("%s\ngives\n%s", text, got)
		}
	}
}

func TestAJobAndItsStepAreOneAttempt(t *testing.T) {
	text := withPrefix("2030-01-02T03:04:05.1234567Z ", startA+boxed(busy))
	file := &fstest.MapFile{Data: []byte(text)}
	for _, dir := range []string{"", "logs_12/"} {
		log, err := Reader{}.ReadFolder(fstest.MapFS{dir + "0_deploy.txt": file, dir + "deploy/3_Apply.txt": file})
		if err != nil || outline(log) != wantBusy {
			t.Errorf("%v, %+v", err, log)
		}
	}
	if got := outline(Join(read(t, text), read(t, text))); got != wantBusy {
		t.Errorf("joined:\n%s", got)
	}
	if retried := Join(read(t, text), read(t, strings.ReplaceAll(text, "03:04", "03:09"))); retried.Attempts != 2 {
		t.Errorf("a retry makes %d attempts", retried.Attempts)
	}
}

func TestTerragruntRepeatsAnErrorAfterAnotherUnitEnds(t *testing.T) {
	text := withPrefix("01:02:03.456 STDOUT [net] tofu: ", startA+strings.ReplaceAll(busy, "\n\n", "\n")) +
		withPrefix("01:02:03.456 STDOUT [app] tofu: ", applied[1:]) + "01:02:03.456 ERROR  Run failed: error occurred:\n\n" + withPrefix("  ", busy)
	if each := read(t, text).Each(); len(each) != 2 || outline(each[0]) != wantBusy || !each[1].Succeeded {
		t.Errorf("got %d applies, the first\n%s", len(each), outline(each[0]))
	}
}

func TestAScriptsOwnErrorLinesAreHidden(t *testing.T) {
	const source = "\n\n  with azurerm_subnet.a,\n  on main.tf line 1:\n   1: resource {\n\n"
	const output = "hunter2\n\nError: login to /subscriptions/s with hunter2 failed\n\n"
	for _, text := range []string{
		"Error: local-exec provisioner error" + source + "Error running command 'deploy hunter2': exit status 1. Output: " + output,
		"Error: External Program Execution Failed" + source + "Program: /bin/sh\nError Message: " + output,
	} {
		for _, printed := range []string{"\n" + text, boxed(text)} {
			failures := read(t, startA+printed).Failures
			if got := fmt.Sprint(failures); strings.Contains(got, "hunter2") || failures[0].Address != "azurerm_subnet.a" {
				t.Errorf("got %s", got)
			}
		}
	}
}

func TestAFloodIsCountedAndItsEndIsRead(t *testing.T) {
	const started = 4 * windowSize / 100
	var text bytes.Buffer
	for i := range started {
		fmt.Fprintf(&text, "x_%s.z[%d]: Creating...\n", strings.Repeat("y", 80), i)
	}
	text.WriteString(startA + "\n" + busy)
	log, err := Reader{Memory: 100 << 10}.Read(&text)
	if err != nil {
		t.Fatal(err)
	}
	if len(log.Operations)+log.Omitted != started+1 || len(log.Failures) != 1 || log.Failures[0].Line != started+3 {
		t.Errorf("kept %d operations and omitted %d of %d; failures %v", len(log.Operations), log.Omitted, started+1, log.Failures)
	}
}
