// Package shell writes command lines for a person to paste, in a POSIX shell or in PowerShell.
package shell

import (
	"path"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/text"
)

// Kind is a family of shells. The zero value is POSIX.
type Kind string

// The shells. PowerShell covers Windows PowerShell 5.1 and PowerShell 7.
const (
	POSIX      Kind = "posix"
	PowerShell Kind = "powershell"
)

// Variable is the environment variable that names the shell.
const Variable = "TFTRIAGE_SHELL"

// Named returns the shell that Variable names, or the zero value.
func Named(env []string) Kind { return Kind(environ.Env(env).Get(Variable)) }

// Detect guesses the shell that started tftriage, on the operating system goos.
func Detect(env []string, goos string) Kind {
	get := environ.Env(env).Get
	switch {
	case strings.HasPrefix(path.Base(get("_")), "tftriage"):
		// bash and zsh put the program that they start into $_.
		return POSIX
	case goos == "windows" && get("MSYSTEM") == "" && get("SHELL") == "":
		return PowerShell
	case goos != "windows" && strings.Contains(get("PSModulePath"), "/.local/share/powershell/"):
		// pwsh adds the user's own module folder as it starts.
		return PowerShell
	}
	return POSIX
}

// Command returns a line that starts a program with exactly these arguments.
func (k Kind) Command(words ...string) string {
	if k == PowerShell {
		return native(words, "", false)
	}
	return text.Shell(words...)
}

// CommandInFolder is Command with one more argument: prefix, followed by the absolute path of a file below the current folder.
func (k Kind) CommandInFolder(words []string, prefix, file string) string {
	if k == PowerShell {
		return native(words, "("+literal(prefix)+" + $PWD.Path + "+literal("/"+file)+")", false)
	}
	return text.Shell(words...) + " " + prefix + `"$PWD"/` + text.Shell(file)
}

// CommandWithContent is Command with one more argument, which is the content of a file.
func (k Kind) CommandWithContent(words []string, file string) string {
	if k == PowerShell {
		return native(words, "((Get-Content -Raw -Encoding UTF8 -LiteralPath "+literal(file)+`) -replace '(\\*)"', '$1$1\"')`, true)
	}
	return text.Shell(words...) + ` "$(cat ` + text.Shell(file) + `)"`
}

// CommandWithVariable is Command with one more argument, which is the value of an environment variable.
func (k Kind) CommandWithVariable(words []string, name string) string {
	if k == PowerShell {
		return native(words, "$env:"+name, false)
	}
	return text.Shell(words...) + ` "$` + name + `"`
}

// All joins commands, one to a line, so that each runs only if the program before it succeeded.
func (k Kind) All(commands ...string) string {
	if k != PowerShell {
		return strings.Join(commands, " &&\n")
	}
	// Windows PowerShell has no &&.
	var lines []string
	for i, command := range commands {
		if i > 0 {
			command = "if ($LASTEXITCODE -eq 0) { " + command + " }"
		}
		lines = append(lines, command)
	}
	return strings.Join(lines, "\n")
}

// Save sends a command's output to a file. Windows PowerShell writes it as UTF-16.
func (k Kind) Save(command, file string) string { return command + " > " + k.word(file) }

// SaveExactly sends a command's output to a UTF-8 file that Terraform can read. The line fails unless the file then contains
// the text in proof.
func (k Kind) SaveExactly(command, file, proof string) string {
	if k == PowerShell {
		return "& { [Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $saved = (" + command + ") -join \"`n\"; " +
			"$null = New-Item -Force -Path " + literal(file) + " -Value $saved; " +
			"if (-not $saved.Contains(" + literal(proof) + ")) { throw " + literal(file+" lacks "+proof) + " } }"
	}
	if proof == "" {
		return k.Save(command, file)
	}
	return k.All(k.Save(command, file), text.Shell("grep", "-q", proof, file))
}

// SetVariable returns the line that sets an environment variable.
func (k Kind) SetVariable(name, value string) string {
	if k == PowerShell {
		return "$env:" + name + " = " + literal(value)
	}
	return "export " + name + "=" + text.Shell(value)
}

// Remove returns the line that deletes a file.
func (k Kind) Remove(file string) string {
	if k == PowerShell {
		return "Remove-Item -LiteralPath " + literal(file)
	}
	return text.Shell("rm", file)
}

func (k Kind) word(word string) string {
	if k == PowerShell {
		return argument(word)
	}
	return text.Shell(word)
}
