package applylog

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/lazy"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

const maxMessage = 4 << 10

// report is an error, taken apart.
type report struct {
	*diagnostic
	// folded is the text as cause.Fold gives it; own is its part before Azure's message.
	folded, own string
	// words is own without what it quotes, such as names.
	words  string
	codes  []string
	status int
	cause  model.Cause
	// guessed is true if the error was paired with one of several similar operations. The object that it names may be a
	// sibling's.
	guessed bool
	// afterScript is true if the error may be a part of the script output before it.
	afterScript bool
}

func newReport(d *diagnostic) *report {
	// A script's output says nothing of the cause, and must not be kept.
	d.text = cause.HideScriptOutput(d.text)
	r := &report{diagnostic: d, folded: cause.Fold(d.text), own: cause.Fold(d.lead())}
	for _, start := range [...]string{`message="`, `message:"`, `"message":`, "witherror:", "withodataerror:", "withresponse:", "--------"} {
		r.own, _, _ = strings.Cut(r.own, start)
	}
	for i, part := range strings.Split(r.own, `"`) {
		if i%2 == 0 {
			r.words += part + `"`
		}
	}
	if isProvisioner(d.text) {
		r.cause = model.CauseProvisionerFailed
		return r
	}
	tight := squeeze(d.text)
	r.codes, r.status = azureCodes(tight, r.folded), httpStatus(r.folded)
	r.cause = cause.Match(cause.Signs{
		Own: r.words, Text: r.folded, Codes: r.codes, Status: r.impliedStatus(), OperationFailed: r.operationFailed(), OfArgument: r.checksConfig(),
	})
	if r.cause == model.CauseUnknown && r.ofProvider {
		r.cause = model.CauseInvalidConfig
	}
	if d.address == "" {
		d.address = addressInText(d.text)
	}
	return r
}

// isOfAction recognises the failure of a Terraform action. It points into the configuration, yet the action has run.
func (r *report) isOfAction() bool { return r.startsWith("wheninvokingaction") }

// checksConfig recognises the checks that come before an operation starts. They point to an
// argument, or to no resource at all. Other providers than Azure's point to an argument in any error.
func (r *report) checksConfig() bool {
	if r.op != nil || r.ofProvider || !r.sourced || r.cut || r.isOfAction() {
		return false
	}
	if r.address == "" {
		return r.atArgument || r.block == "" && !r.startsWith("retrieving", "reading", "making")
	}
	return r.atArgument && r.address.InAzure()
}

var (
	addressPhrase = lazy.Regexp(`When\s*(?:applying\s*changes\s*to|expanding\s*the\s*plan\s*for)\s*(.+?)\s*(?:,\s*provider|to\s*include\s*new)|unknown\s*value\s*for\s*(.+)`)
	lockInfo      = lazy.Regexp(`ID:\s*(\S*)\s*Path:\s*(.*?)\s*Operation:\s*(\S*)\s*Who:\s*(.*?)\s*Version:\s*(\S*)\s*Created:\s*(.*?)\s*(?:Info:|$)`)
)

// addressInText finds the address that Terraform's own errors give in their prose.
func addressInText(text string) model.Address {
	if !strings.HasPrefix(text, "Provider") {
		return ""
	}
	for _, gap := range []string{" ", ""} {
		m := addressPhrase().FindStringSubmatch(strings.ReplaceAll(text, softBreak, gap))
		if m == nil {
			continue
		}
		if address, rest, valid := cutAddress(m[1] + m[2]); valid && (rest == "" || m[2] != "") {
			return canonical(model.Address(address))
		}
	}
	return ""
}

func (r *report) startsWith(prefixes ...string) bool {
	words := strings.TrimPrefix(strings.TrimPrefix(r.words, "error"), ":")
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(words, prefix) })
}

func (r *report) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(r.words, phrase) })
}

// isRunLevel recognises the errors that Terraform gives for the run as a whole.
func (r *report) isRunLevel() bool {
	switch r.cause {
	case model.CauseStateLocked, model.CauseStateNotSaved, model.CauseStalePlan:
		return true
	}
	return r.cause == model.CauseInvalidConfig && r.address == "" && r.block == "" && !r.isProviders() && cause.HasTitle(r.words) ||
		r.says("plugincrashed") || r.startsWith("executionhalted", "operationcanceled") || r.isOfSetUp()
}

// isOfSetUp recognises the errors of loading the state, the plan or a provider, which come before any write.
func (r *report) isOfSetUp() bool {
	return r.ofProvider || r.address == "" && r.startsWith("failedtowriteplanfile", "buildingaccount", "buildingazurermclient", "unabletobuildauthorizer", "failedtogetexistingworkspaces",
		"loadingstate", "errorloadingstate", "failedtoload", "theplanfiledescribes", "cannotapplyincompleteplan")
}

// isCut reports whether the error lacks its end. Without a box, only its wording can show that.
func (r *report) isCut() bool {
	switch {
	case r.cut || r.framed || cause.HidesScriptOutput(r.text):
		return r.cut
	case r.startsWith("failedto", "providerproduced", "plugindidnot") && len(r.text) <= shortSummary && !strings.Contains(r.text, "\n"):
		// These titles come with a detail.
		return true
	case r.isAzapi() && r.says("):puthttp", "):gethttp", "):deletehttp", "):patchhttp"):
		// azcore frames an answer with three rules.
		return strings.Count(r.folded, strings.Repeat("-", 80)) < 3 && len(r.text) < maxErrorText
	case r.op == nil || r.sourced && !r.isAzapi():
		return false
	case r.op.Action == model.Delete || r.isAzapi():
		// It names its object and stops, with no word of what went wrong.
		return r.cause == model.CauseUnknown && r.status == 0 && !r.says(`eof`, "connection", "tcp", "timeout")
	}
	// The errors of creates and updates end in their source.
	return r.cause.OfResource() && r.cause != model.CauseInconsistentResult
}

// saysNothing reports whether the error was cut off before its resource and its cause.
func (r *report) saysNothing() bool {
	return r.cut && !r.sourced && r.address == "" && r.cause == model.CauseUnknown && r.status == 0 && len(r.codes) == 0
}

func (r *report) failure() model.Failure {
	message := strings.ReplaceAll(r.text, softBreak, " ")
	if r.afterScript {
		message = cause.ScriptNote
	}
	f := model.Failure{Cause: r.cause, Stage: r.stage(), At: r.at, Line: r.line}
	f.Subject = cause.Subject(r.cause, message)
	f.Message = strings.ToValidUTF8(message, "")
	if len(message) > maxMessage {
		// Cut between words, so that a secret is whole, where masking finds it, or gone.
		f.Message = strings.ToValidUTF8(message[:strings.LastIndexAny(message[:maxMessage], " \n")+1], "") + "…"
	}
	if len(r.codes) > 0 {
		f.AzureCode = r.codes[0]
	}
	if r.op != nil {
		f.Slot = r.op.Slot
	} else if !r.address.IsData() {
		f.Address = r.address
	}
	if f.Address != "" {
		f.ID = r.id()
	}
	if r.cause == model.CauseStateLocked && !r.startsWith("releasing") {
		if f.Holder = r.holder(); f.Holder != nil {
			f.Subject = f.Holder.ID
		}
	}
	return f
}

// holder returns the lock that was in the way, or nil where the lock failed for another reason.
func (r *report) holder() *model.Lock {
	if m := lockInfo().FindStringSubmatch(strings.NewReplacer(softBreak, "", "\n", " ").Replace(r.text)); m != nil {
		created, _ := time.Parse("2006-01-0215:04:05-0700MST", squeeze(m[6]))
		return &model.Lock{Held: true, ID: m[1], Path: m[2], Operation: m[3], Who: m[4], Version: m[5], Created: created.UTC()}
	}
	if strings.Contains(r.folded, "alreadylocked") || strings.Contains(r.folded, "leasealreadypresent") || strings.Contains(r.folded, "lockinfo:") {
		return &model.Lock{Held: true}
	}
	return nil
}
