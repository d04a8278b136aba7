package commands

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// checkoutRoot stands for a variable that names the root of the checkout.
const checkoutRoot = "\x00"

// Command is one `terraform plan`, `apply` or `destroy`.
type Command struct {
	Verb     string
	Settings model.RunSettings
	Mode     model.Mode
	// PlanFile is the base name of the plan that it saves or applies.
	PlanFile string

	planned, applied bool
}

// shell holds what the commands so far have set up.
type shell struct {
	// commit is what a checkout step named, and head what git last said that it was at.
	commit, head               string
	commitUsed, severalCommits bool

	dir word
	// outer holds the folders to go back to after a subshell or a popd.
	outer []word
	env   map[string]word
	// branches is true if the script has a condition.
	branches bool
	folders  map[string]*folder
	command  *Command
}

// folder holds what `init` and `workspace select` left in one working folder.
type folder struct {
	backend   []model.Setting
	workspace string
	// used is true if a plan or an apply has run since the last init.
	used bool
	// unsure is true if two inits in a row named different backends. They probably ran in different folders, since GitHub does
	// not print a step's working-directory.
	unsure bool
}

func (s *shell) checkedOut() string {
	if s.commitUsed = true; s.severalCommits {
		return ""
	}
	return cmp.Or(s.commit, s.head)
}

func (s *shell) set(name string, value word) {
	if s.env == nil {
		s.env = map[string]word{}
	}
	if _, known := s.env[name]; name != "" && (known || len(s.env) < maxEntries) {
		s.env[name] = value
	}
}

func (s *shell) run(words []word) {
	if at := programAt(words); at >= 0 {
		inner := *s
		inner.env = maps.Clone(s.env)
		inner.assign(words[:at])
		s.runTerraform(words[at+1:], inner.env)
		return
	}
	for len(words) > 0 && slices.Contains([]string{"then", "else", "do", "{", "export"}, words[0].text) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	switch name := strings.ToLower(words[0].text); name {
	case "if", "case", "switch":
		s.branches = true
	case "(", "pushd", "push-location", "cd", "set-location":
		if name != "cd" && name != "set-location" && len(s.outer) < maxEntries {
			s.outer = append(s.outer, s.dir)
		}
		if name != "(" {
			s.dir = enter(s.dir, words[len(words)-1])
			s.dir.missing = s.dir.missing || len(words) == 1
		}
	case ")", "popd", "pop-location":
		if n := len(s.outer) - 1; n >= 0 {
			s.dir, s.outer = s.outer[n], s.outer[:n]
		}
	default:
		s.assign(words)
	}
}

// assign takes the NAME=value words at the start of a command.
func (s *shell) assign(words []word) {
	for _, w := range words {
		name, value, ok := strings.Cut(w.text, "=")
		if !ok || !isName(name) {
			return
		}
		s.set(name, word{text: value, missing: w.missing})
	}
}

func enter(dir, next word) word {
	to := strings.ReplaceAll(next.text, `\`, "/")
	if inCheckout, ok := strings.CutPrefix(to, checkoutRoot); ok {
		return word{text: path.Join(".", inCheckout), missing: next.missing}
	}
	if path.IsAbs(to) || len(to) > 1 && to[1] == ':' {
		return word{text: path.Clean(to), missing: next.missing}
	}
	return word{text: path.Join(dir.text, to), missing: dir.missing || next.missing || to == "-" || len(dir.text) > maxLine}
}

// programAt returns the index of the word that starts Terraform, OpenTofu or Terragrunt, or -1.
func programAt(words []word) int {
	for i, w := range words {
		name := w.text[strings.LastIndexAny(w.text, `/\`)+1:]
		name = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), "-bin"), "0123456789.-_")
		switch variable, _, assigns := strings.Cut(w.text, "="); {
		case assigns && isName(variable):
		case name == "terraform" || name == "tofu" || name == "terragrunt":
			return i
		case !slices.Contains([]string{"if", "then", "else", "do", "until", "!", "{", "exec", "time", "env", "sudo", "tftriage", "run", "--"}, w.text):
			return -1
		}
	}
	return -1
}

var verbs = []string{"init", "workspace", "plan", "apply", "destroy"}

func verbOf(words []word) string {
	if at := programAt(words); at >= 0 {
		return parseArguments(words[at+1:]).verb
	}
	return ""
}

// arguments is a command line, taken apart.
type arguments struct {
	verb  string
	flags []flag
	// others holds the words after the verb that are not flags.
	others []word
}

type flag struct {
	name  string
	value word
}

var valueFlags = []string{
	"var", "var-file", "backend-config", "target", "exclude", "replace", "out", "parallelism", "lock-timeout", "state",
	"working-dir", "terragrunt-working-dir",
}

func parseArguments(words []word) arguments {
	var a arguments
	for i := 0; i < len(words) && !strings.ContainsAny(words[i].text[:min(2, len(words[i].text))], "<>"); i++ {
		w := words[i]
		switch {
		case strings.HasPrefix(w.text, "-"):
			name, value, given := strings.Cut(strings.TrimLeft(w.text, "-"), "=")
			f := flag{name, word{text: value, missing: w.missing}}
			if !given && slices.Contains(valueFlags, name) && i+1 < len(words) {
				i++
				f.value = words[i]
			}
			a.flags = append(a.flags, f)
		case a.verb == "" && slices.Contains(verbs, w.text):
			a.verb = w.text
		case a.verb == "" && w.text != "run" && w.text != "run-all":
			return arguments{}
		case len(a.flags) > 0 && a.flags[len(a.flags)-1].name == "var":
			// A runner prints a value with spaces unquoted, so its end is not known.
			a.flags[len(a.flags)-1].value.missing = true
		case a.verb != "":
			a.others = append(a.others, w)
		}
	}
	return a
}

func (s *shell) runTerraform(words []word, env map[string]word) {
	a := parseArguments(words)
	for _, name := range []string{"TF_CLI_ARGS_" + a.verb, "TF_CLI_ARGS"} {
		a.flags = append(parseArguments(split(env[name].text, nil, false)).flags, a.flags...)
	}
	dir := s.dir
	for _, f := range a.flags {
		if f.name == "chdir" || strings.HasSuffix(f.name, "working-dir") {
			dir = enter(dir, f.value)
		}
	}
	if dir.text == "." {
		dir.text = ""
	}
	if s.folders == nil || len(s.folders) > maxEntries {
		s.folders = map[string]*folder{}
	}
	here := cmp.Or(s.folders[dir.text], &folder{used: true})
	s.folders[dir.text] = here

	switch a.verb {
	case "init":
		backend := a.settings("backend-config")
		here.unsure = here.unsure || !here.used && len(here.backend) > 0 && len(backend) > 0 && !slices.Equal(backend, here.backend)
		if len(backend) > 0 || here.used {
			here.backend, here.used = backend, false
		}
	case "workspace":
		if len(a.others) > 1 && (a.others[0].text == "select" || a.others[0].text == "new") {
			here.workspace = a.others[1].known()
		}
	case "plan", "apply", "destroy":
		here.used = true
		s.command = a.command(env)
		settings := &s.command.Settings
		settings.Commit, settings.Dir, settings.Workspace = s.checkedOut(), dir.known(), cmp.Or(env["TF_WORKSPACE"].known(), here.workspace)
		if !here.unsure {
			settings.BackendConfig = here.backend
		}
	}
}

func (w word) known() string {
	if w.missing {
		return ""
	}
	return strings.ReplaceAll(w.text, checkoutRoot, ".")
}
