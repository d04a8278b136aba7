package applylog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

const stamp = "2030-04-05T06:07:08.1234567Z "

// wrappers are what pipelines make of Terraform's two streams.
func wrappers() map[string]func(stdout, stderr []string) []string {
	around := func(prefix string, head, tail []string) func(_, _ []string) []string {
		return func(stdout, stderr []string) []string {
			return decorate(slices.Concat(head, stdout, stderr, tail), prefix, "")
		}
	}
	const other = "azurerm_dns_zone.main: "
	return map[string]func(stdout, stderr []string) []string{
		"none":            around("", nil, nil),
		"github":          around(stamp, []string{"##[group]Run terraform apply", "##[endgroup]"}, []string{"##[error]Process completed with exit code 1."}),
		"github web":      around("", []string{"Run terraform apply"}, []string{"Error: Terraform exited with code 1.", "Error: Process completed with exit code 1."}),
		"gh":              around("deploy (prod)\tApply\t"+stamp, nil, []string{"##[error]Process completed with exit code 1."}),
		"azure":           around(stamp, []string{"##[section]Starting: Apply"}, []string{"##[error]Error: The process '/usr/bin/terraform' failed with exit code 1"}),
		"gitlab":          around("", []string{"section_start:1901599628:step_script\r\x1b[0K", "$ tofu apply"}, []string{"section_end:1901599700:step_script\r\x1b[0K", "ERROR: Job failed: exit code 1"}),
		"gitlab new":      around("2030-04-05T06:07:08.123456Z 01O ", nil, nil),
		"jenkins":         around("[2030-04-05T06:07:08.123Z] ", []string{"+ terraform apply"}, []string{"[Pipeline] }"}),
		"clock":           around("06:07:08  ", nil, nil),
		"atlantis":        around("", []string{"Ran Apply for dir: `app` workspace: `default`", "```"}, []string{"```", "</details>"}),
		"old unit":        around("[/live/app] ", nil, []string{"time=2030-04-05T06:07:08Z level=error msg=Terraform invocation failed"}),
		"web times":       around("Fri, 05 Apr 2030 06:07:08 GMT ", nil, nil),
		"windows unit":    around("06:07:08.123 STDOUT terraform.exe: ", nil, nil),
		"unit in jenkins": around("06:07:08  06:07:08.123 STDOUT [app] tofu: ", nil, nil),
		"old terminal":    around("", nil, []string{"ERRO[0042] 1 error occurred:", "\t* exit status 1"}),
		"debug copy": func(stdout, stderr []string) []string {
			return decorate(slices.Concat(stdout, stderr, decorate(slices.Concat(stdout, stderr), "##[debug]", "")), stamp, "")
		},
		"errors twice": func(stdout, stderr []string) []string { return slices.Concat(stdout, stderr, stderr) },
		"all twice":    func(stdout, stderr []string) []string { return slices.Concat(stdout, stderr, stdout, stderr) },
		"terragrunt": func(stdout, stderr []string) []string {
			dns := decorate([]string{other + "Creating...", other + "Creation complete after 1s", "Apply complete! Resources: 1 added."}, "06:07:08.123 STDOUT [dns] tofu: ", "")
			app := slices.Concat(decorate(stdout, "06:07:08.123 STDOUT [app] tofu: ", ""), decorate(stderr, "06:07:08.123 STDERR [app] tofu: ", ""))
			return slices.Concat(app[:1], dns[:1], app[1:len(app)-1], dns[1:], app[len(app)-1:],
				[]string{"06:07:09.000 ERROR  error occurred:", "", `* Failed to execute "tofu apply" in ./app`}, decorate(stderr, "  ", ""), []string{"  exit status 1"})
		},
	}
}

// harms are what terminals, consoles and editors do to a log.
func harms() map[string]func(text string, width int) string {
	garble := func(page *charmap.Charmap) func(string, int) string {
		return func(text string, _ int) string { s, _ := page.NewDecoder().String(text); return s }
	}
	replace := func(pairs ...string) func(string, int) string {
		return func(text string, _ int) string { return strings.NewReplacer(pairs...).Replace(text) }
	}
	return map[string]func(string, int) string{
		"none":              replace(),
		"crlf":              replace("\n", "\r\n"),
		"trimmed":           func(text string, _ int) string { return regexp.MustCompile(` +\n`).ReplaceAllString(text, "\n") },
		"no escape":         replace("\x1b", ""),
		"caret":             replace("\x1b", "^["),
		"?":                 replace("╷", "?", "│", "?", "╵", "?"),
		"???":               replace("╷", "???", "│", "???", "╵", "???"),
		"cp437":             garble(charmap.CodePage437),
		"cp437, decomposed": func(text string, _ int) string { return norm.NFD.String(garble(charmap.CodePage437)(text, 0)) },
		"cp850":             garble(charmap.CodePage850),
		"cp1252":            garble(charmap.Windows1252),
		"utf-16": func(text string, _ int) string {
			s, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return s
		},
		"hard wrap": func(text string, width int) string {
			return eachLine(ansi.Strip(text), func(s string) string { return hardWrap(s, width) })
		},
		"padded": func(text string, width int) string {
			return eachLine(eachLine(ansi.Strip(text), func(s string) string { return hardWrap(s, width+40) }), func(s string) string { return s + "  " })
		},
		"raw wrap": func(text string, width int) string {
			return eachLine(text, func(s string) string { return hardWrap(s, width) })
		},
		"word wrap": func(text string, width int) string {
			return eachLine(ansi.Strip(text), func(s string) string { return wordWrap(s, width+20) })
		},
	}
}

func eachLine(text string, change func(string) string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n")
	for i, s := range lines {
		lines[i] = change(s)
	}
	return strings.Join(lines, "\n")
}

func hardWrap(s string, width int) string {
	var parts []string
	for part := range slices.Chunk([]rune(s), width) {
		parts = append(parts, string(part))
	}
	return strings.Join(parts, "\n")
}

func wordWrap(s string, width int) string {
	if len(s) <= width {
		return s
	}
	at := strings.LastIndexByte(s[:width], ' ')
	if at <= 0 {
		if at = strings.IndexByte(s[1:], ' ') + 1; at == 0 {
			return s
		}
	}
	return s[:at] + "\n" + wordWrap(s[at+1:], width)
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

func newApply(f fault, word provider, address model.Address) apply {
	if f.summary == "" {
		f.summary, f.detail = word(f)
	}
	return apply{f, address}
}

func read(t testing.TB, text string) *model.ApplyLog {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return log
}

// outline spells a log's operations and failures, for comparing.
func outline(log *model.ApplyLog) string {
	var lines []string
	for _, o := range log.Operations {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s %s %s %s", o.Attempt, o.Label(), o.Action, o.Outcome, o.ID)))
	}
	for _, f := range log.Failures {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s: %s/%s %s", f.Attempt, f.Label(), f.Cause, f.Stage, f.AzureCode)))
	}
	return strings.Join(append(lines, fmt.Sprintf("attempts %d, ended %t", log.Attempts, log.Ended)), "\n")
}

func (a apply) want() *model.ApplyLog {
	log := &model.ApplyLog{Attempts: 1, Ended: true,
		Operations: []model.Operation{{Slot: model.Slot{Address: bystander}, Action: model.Create, Outcome: model.Completed, ID: routesID, Attempt: 1}},
		Failures:   []model.Failure{{Cause: a.cause, Stage: a.stage, AzureCode: a.code, Attempt: 1}},
	}
	if !a.ofRun {
		o := model.Operation{Slot: model.Slot{Address: a.address}, Action: model.Create, Outcome: model.Failed, Attempt: 1}
		if a.destroy {
			o.Action, o.ID = model.Delete, subnetID
		}
		log.Operations, log.Failures[0].Slot = append(log.Operations, o), o.Slot
	}
	return log
}

func TestEveryCauseHasAFault(t *testing.T) {
	for _, c := range cause.All() {
		if !slices.ContainsFunc(faults(), func(f fault) bool { return f.cause == c }) {
			t.Errorf("no fault has the cause %s: add one to faults", c)
		}
	}
}

// Every fault meets every wrapper and every harm. The provider, the release,
// the address and the width are drawn for each from a fixed seed.
func TestFaultsByWrappersByHarms(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	addresses := []model.Address{
		"azurerm_subnet.web", "azurerm_subnet.web[12]", `module.net["eu.west"].module.spoke[0].azurerm_subnet.web["a: b]"]`,
		`module.network_of_the_shop_in_production.azurerm_subnet.web["say \"hi\""]`, `azurerm_subnet.web["zürich"]`,
	}
	providers, printers, wrappers, harms := providers(), printers(), wrappers(), harms()
	for _, f := range faults() {
		for _, wrapper := range sorted(wrappers) {
			for _, harm := range sorted(harms) {
				provider, printer, width := pick(rng, sorted(providers)), pick(rng, sorted(printers)), 40+rng.IntN(100)
				a := newApply(f, providers[provider], pick(rng, addresses))
				text := harms[harm](strings.Join(wrappers[wrapper](printers[printer](a)), "\n")+"\n", width)
				log, err := Read(strings.NewReader(text))
				if err != nil {
					log = &model.ApplyLog{}
				}
				log.Operations = slices.DeleteFunc(log.Operations, func(o model.Operation) bool { return o.Unit == "dns" })
				got, want := outline(log), outline(a.want())
				if got == want && (len(log.Failures) != 1 || !strings.Contains(a.summary+a.detail, `"`+subnetID) || log.Failures[0].ID == subnetID) {
					continue
				}
				t.Fatalf("%s, %s at %d, %s, %s:\n%s\ngot:\n%s\nwant:\n%s", wrapper, harm, width, printer, provider, text, got, want)
			}
		}
	}
}

// Terragrunt prints no blank lines, and those are all that sets an error without a box apart.
func TestFaultsWithoutBlankLines(t *testing.T) {
	providers, printers := providers(), printers()
	for _, f := range faults() {
		for _, provider := range sorted(providers) {
			for _, printer := range sorted(printers) {
				a := newApply(f, providers[provider], "azurerm_subnet.web")
				lines := strings.Split(strings.Join(slices.Concat(printers[printer](a)), "\n"), "\n")
				text := strings.Join(slices.DeleteFunc(lines, func(s string) bool { return s == "" }), "\n") + "\n"
				if got, want := outline(read(t, text)), outline(a.want()); got != want {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", text, got, want)
				}
			}
		}
	}
}

// Wherever a log is cut, it claims no end that it lacks and no stage that the whole log does not give.
func TestEveryCutIsCautious(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	providers, printers := providers(), printers()
	for _, f := range faults() {
		for _, printer := range sorted(printers) {
			a := newApply(f, providers[pick(rng, sorted(providers))], "azurerm_subnet.web")
			text := strings.Join(slices.Concat(printers[printer](a)), "\n") + "\n"
			for end := rng.IntN(11); end < len(text); end += 11 {
				log, err := Read(strings.NewReader(text[:end]))
				if err != nil {
					continue
				}
				if log.Ended && outline(log) != outline(a.want()) {
					t.Fatalf("a cut log counts as ended:\n%s\n---\n%s", text[:end], outline(log))
				}
				for _, got := range log.Failures {
					if got.Stage != "" && got.Stage != f.stage || got.ID != "" && got.ID != subnetID {
						t.Fatalf("a cut log gives stage %q and ID %q:\n%s", got.Stage, got.ID, text[:end])
					}
				}
			}
		}
	}
}
