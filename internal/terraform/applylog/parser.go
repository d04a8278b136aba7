package applylog

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"tftriage/internal/terraform/applylog/commands"
)

// maxUnits bounds the units of one log. The rest share the last one.
const maxUnits = 512

// parser turns lines into each unit's attempts.
type parser struct {
	// left is how many more bytes may be read.
	left   int64
	number int
	wrap   wrap
	held   line
	// shapes holds the prefixes that this log was found to have, shortest first.
	shapes []string
	muted  bool // the current lines are a wrapper's debug copy of the output
	recap  bool // the current lines are a wrapper's repeat of the errors

	units  []*unit
	byName map[unitName]*unit
	jobs   map[string]*commands.Job
	// previews holds every unit's, since one job can apply another's plan.
	previews []*preview
	// unit receives each line that does not name a unit.
	unit *unit
	// bare is the unit whose last line was a prefix alone.
	bare *unit
	// printed holds the keys of the errors so far, in any unit.
	printed map[uint64]bool
	memory  budget
	waiting []stretch
	// importing holds the latest imports that have not completed, in any unit.
	importing []pendingImport

	tool, version string
	// terraform and pipeline record whether any line of Terraform's, or of a pipeline's, was seen.
	terraform, pipeline bool
	// stepStart is the start of the pipeline's current step.
	stepStart time.Time
}

type unitName struct{ job, dir string }

func (rd Reader) newParser() *parser {
	p := &parser{
		left:    cmp.Or(rd.maxSize, MaxSize),
		byName:  map[unitName]*unit{},
		jobs:    map[string]*commands.Job{},
		printed: map[uint64]bool{},
		memory:  budget{limit: cmp.Or(rd.Memory, defaultMemory)},
	}
	p.enter("", "")
	return p
}

func (p *parser) enter(job, dir string) {
	const longest = 300
	name := unitName{job[:min(len(job), longest)], dir[:min(len(dir), longest)]}
	if p.unit != nil && p.unit.name == name {
		return
	}
	if p.byName[name] == nil && len(p.units) < maxUnits {
		name = unitName{strings.Clone(name.job), strings.Clone(name.dir)}
		p.byName[name] = newUnit(p, name)
		p.units = append(p.units, p.byName[name])
	}
	p.unit = cmp.Or(p.byName[name], p.units[len(p.units)-1])
}

// logical removes what surrounds Terraform's own text, and hands that to its unit.
func (p *parser) logical(l line) {
	if l.text == "" {
		p.unit.blank()
		return
	}
	text := norm.NFC.String(strings.ReplaceAll(stripColour(l.text), "\u00a0", " "))
	pre := p.cutLearned(cutPrefixes(text))
	if p.skips(pre) {
		return
	}
	// A line with only a prefix is blank, unless wrapping moved its text to the next line.
	if p.bare != nil && (pre.clock || pre.unit != "" || startsRecord(pre.text)) {
		p.bare.blank()
	}
	p.bare = nil
	p.route(&pre)
	l.stamp = pre.stamp
	if pre.own {
		l.text = strings.TrimSpace(pre.text)
		p.unit.flushProgress()
		p.mark(cmp.Or(findMarker(l.text), aside), l)
		return
	}
	if (pre.clock || pre.unit != "") && strings.TrimSpace(pre.text) == "" {
		p.bare = p.unit
		return
	}
	// A pipeline can print its own error in the middle of a line that Terraform did not finish.
	if i := strings.Index(pre.text, "##[error]"); i > 0 {
		pre.text = pre.text[:i] + "\n" + pre.text[i+len("##[error]"):]
	}
	for l.text = range strings.SplitSeq(pre.text, "\n") {
		p.unit.take(l)
	}
}

// route enters the unit that a line names.
func (p *parser) route(pre *prefixed) {
	if pre.job != "" && pre.job != p.unit.name.job {
		p.enter(pre.job, "")
	}
	// Any text can start with a word in brackets, and a wrapper's own lines spell a unit in their own way.
	known := pre.unit != "" && p.byName[unitName{p.unit.name.job, pre.unit}] != nil
	switch {
	case known || pre.unit != "" && !pre.own && (!pre.guessed || pre.unit[0] == '/' || startsRecord(pre.text)):
		p.enter(p.unit.name.job, pre.unit)
	case pre.guessed:
		pre.text = pre.bare
	}
	p.tool = cmp.Or(pre.tool, p.tool)
}

// skips drops debug output, which repeats Terraform's, with the lines that were wrapped off it.
func (p *parser) skips(pre prefixed) bool {
	for _, prefix := range [...]string{"##[debug]", "::debug::", "[DEBUG] ", "[TRACE] ", "[INFO]  ", "[WARN]  ", "[ERROR] "} {
		if strings.HasPrefix(pre.text, prefix) {
			p.muted = (pre.clock || p.bare != nil) && prefix[0] != '['
			return true
		}
	}
	p.muted = p.muted && !pre.clock
	return p.muted
}

func (p *parser) mark(m marker, l line) {
	u := p.unit
	// A line of standard output can appear in the middle of an error's box, which goes to standard error.
	if m != aside || u.block == nil || u.block.bar == "" {
		u.closeBlock(false)
	}
	switch m {
	case section:
		p.markSection(l)
	case lockTaken, planning:
		p.terraform = true
		p.noteTool(l.text)
		u.expect(l, false)
		u.planned = u.planned || m == planning
		if m == planning {
			u.notePlanning(l)
		}
	case applyCommand, retrying:
		u.endPreview()
		p.markCommand(l)
	case applyComplete:
		p.terraform = true
		u.complete(l)
	case importDone:
		u.noteImportCommand(l)
	case project:
		_, dir, _ := strings.Cut(l.text, "dir: `")
		p.enter(u.name.job, strings.NewReplacer("` workspace: `default`", "", "` workspace: `", " ", "`", "").Replace(dir))
		folder, workspace, _ := strings.Cut(strings.Clone(dir), "` workspace: `")
		p.unit.folder, p.unit.workspace = strings.Trim(folder, "`"), strings.Trim(workspace, "`")
		p.unit.expect(l, false)
	case recap:
		p.markRecap()
	case interrupt, crash:
		u.note(m, l)
	case kill:
		p.markKill(l)
	}
}

// markRecap first ends every unit's open error, so that its copy is known as one.
func (p *parser) markRecap() {
	if !p.recap {
		for _, u := range p.units {
			u.flush()
		}
	}
	p.recap = true
}

func (p *parser) markCommand(l line) {
	if m := commandPattern().FindStringSubmatch(l.text); m != nil && m[1] != "terragrunt" {
		p.tool = strings.Clone(m[1])
	}
	p.pipeline = p.pipeline || strings.HasPrefix(l.text, "##[") || strings.HasPrefix(l.text, "[command]")
	// Atlantis prints the command after it has ended, so no output is expected to follow.
	p.unit.expect(l, !strings.HasPrefix(l.text, "running "))
	if strings.Contains(l.text, "signal: ") && isKilled(l.text) {
		p.markKill(l)
	}
}

// markSection takes the time window from GitLab's steps, the only times in its plain log.
func (p *parser) markSection(l line) {
	p.pipeline = true
	kind, rest, _ := strings.Cut(l.text, ":")
	seconds, _, _ := strings.Cut(rest, ":")
	epoch, err := strconv.ParseInt(seconds, 10, 34)
	if err != nil {
		return
	}
	at := time.Unix(epoch, 0).UTC()
	if kind == "section_start" {
		p.stepStart = at
		return
	}
	for _, u := range p.units {
		if a := u.current(); a != nil && a.end.IsZero() {
			a.end = at
		}
	}
}

// markKill ends every unit of the job.
func (p *parser) markKill(l line) {
	if strings.HasPrefix(l.text, "Terminate orphan") && !strings.Contains(l.text, "(terraform") && !strings.Contains(l.text, "(tofu") {
		return
	}
	hit := false
	for _, u := range p.units {
		if u.name.job == p.unit.name.job && u.current() != nil {
			u.flush()
			u.note(kill, l)
			hit = true
		}
	}
	if !hit {
		p.unit.note(kill, l)
	}
}

func (p *parser) noteTool(text string) {
	name, rest, _ := strings.Cut(text, " ")
	switch name {
	case "OpenTofu":
		p.tool = "tofu"
	case "Terraform":
		p.tool = cmp.Or(p.tool, "terraform")
	default:
		return
	}
	if version := strings.TrimPrefix(rest, "v"); version != "" && len(version) < 30 && isDigit(version[0]) && !strings.Contains(version, " ") {
		p.version = strings.Clone(version)
	}
}
