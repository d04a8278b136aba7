package shell

import "testing"

// The lines themselves are run under real shells by the tests of package triage.
func TestDetect(t *testing.T) {
	const pwsh = "PSModulePath=/home/kim/.local/share/powershell/Modules:/opt/microsoft/powershell/7/Modules"
	for name, test := range map[string]struct {
		goos string
		env  []string
		want Kind
	}{
		"Windows":                       {"windows", nil, PowerShell},
		"Git Bash":                      {"windows", []string{"MSYSTEM=MINGW64"}, POSIX},
		"Linux":                         {"linux", []string{"SHELL=/bin/bash"}, POSIX},
		"a machine that has pwsh":       {"linux", []string{"PSModulePath=/usr/local/share/powershell/Modules"}, POSIX},
		"pwsh, started from bash":       {"linux", []string{"SHELL=/bin/bash", "_=/usr/bin/pwsh", pwsh}, PowerShell},
		"bash, started from pwsh again": {"darwin", []string{"_=/usr/local/bin/tftriage", pwsh}, POSIX},
	} {
		if got := Detect(test.env, test.goos); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
