package cause

import (
	"strings"

	"tftriage/internal/base/lazy"
)

// ScriptNote stands in place of a script's output.
const ScriptNote = "(Script output is hidden, since it can hold secrets. Read it in the log of the job, or in the Azure portal.)"

// scriptForms says where a script's command or output starts: after the first of
// the starts, in a message that holds one of the signs. All are as Fold gives them.
var scriptForms = []struct{ signs, starts []string }{
	{nil, []string{
		"errorrunningcommand", "[stdout]", "[stderr]", "commandexecutionfinished", "theprovidedscriptfailed", "errorduringshellexecution",
		"erroroccuredduringshellexecution", "failedpre-install", "failedpost-install", "hooksfailed",
		`"commandtoexecute"`, `"scriptcontent"`, `"executionmessage"`,
	}},
	{[]string{"processingextension", "vmextension", "extensionname:", "ofhandler"}, []string{"errormessage:", "errormessage=", "enablefailed", "errordetails:", "failedtoexecutecommand"}},
	{[]string{"vmextension", "extensionname:", "runcommand", "runningthecommand", "deploymentscript"}, []string{"apiresponse:", `"instanceview"`, `"properties"`}},
	{[]string{"externalprogram", "failedtoexecute\""}, []string{"program:", "errormessage:", "programoutput:", "failedtoexecute"}},
}

// scriptCodes are the Azure codes whose message is, as a whole, a script's output or may quote it in any form.
var scriptCodes = []string{"VMExtensionProvisioningError", "VMExtensionHandlerNonTransientError", "VMExtensionProvisioningTimeout", "DeploymentScriptError"}

var (
	exitStatus = lazy.Regexp(`(?i)exit (?:status|code)(?: of)?[ =:'"\\]+(\d{1,3})\b[^\w!@#$%&*]`)
	// scriptOpening matches what stands before Azure's message.
	scriptOpening = lazy.Regexp(`(?i)message\\*"?[:=]\s*\\*"`)
)

// HideScriptOutput cuts an error's message where it starts to quote a script: that of
// a VM extension, a run command, a deployment script, a provisioner or a Helm hook.
// A script can print anything, its own closing quote included, so the cut runs to
// the end. The error's code and the exit status are kept. A second call changes nothing.
func HideScriptOutput(message string) string {
	at := scriptStart(message)
	if at < 0 {
		return message
	}
	kept, cut := message[:at], message[at:]
	var facts []string
	for _, code := range scriptCodes {
		if strings.Contains(cut, code) && !strings.Contains(kept, code) {
			facts = append(facts, code)
		}
	}
	if m := exitStatus().FindStringSubmatch(cut + " "); m != nil {
		facts = append(facts, "exit status "+m[1])
	}
	if len(facts) > 0 {
		kept += " … " + strings.Join(facts, ", ") + "."
	}
	return kept + " " + ScriptNote
}

// HidesScriptOutput reports whether HideScriptOutput has cut the message.
func HidesScriptOutput(message string) bool { return strings.HasSuffix(message, ScriptNote) }

// scriptStart returns the offset at which a script's text may start, or -1.
func scriptStart(message string) int {
	folded, end := Fold(message), -1
	for _, form := range scriptForms {
		if form.signs != nil && !holdsAny(folded, form.signs) {
			continue
		}
		for _, start := range form.starts {
			if i := strings.Index(folded, start); i >= 0 && (end < 0 || i+len(start) < end) {
				end = i + len(start)
			}
		}
	}
	at := unfoldedOffset(message, end)
	// Azure's own sentence about an extension ends in one of the starts. Any other message under these codes may be the script's own.
	if !holdsAny(folded, []string{"vmextensionprovisioning", "vmextensionhandler", "deploymentscripterror", "runningthecommand"}) {
		return at
	}
	for _, opening := range scriptOpening().FindAllStringIndex(message, -1) {
		if at >= 0 && opening[1] >= at {
			break
		}
		if !startsWithAny(Fold(message[opening[1]:min(len(message), opening[1]+80)]), azureOpenings) {
			return opening[1]
		}
	}
	return at
}

// azureOpenings start the messages that Azure itself writes about a script.
var azureOpenings = []string{
	"vmhasreporteda", "theprovidedscriptfailed", "thehandlerforvmextension", "provisioningofvmextension", "multiplevmextensions",
	"atleastoneresourcedeployment", "theresourceoperationcompleted", "theresourcewriteoperationfailed", "{",
}

// unfoldedOffset returns the offset in text after the first n bytes that Fold keeps, or -1 for a negative n.
func unfoldedOffset(text string, n int) int {
	if n < 0 {
		return -1
	}
	at := 0
	for ; n > 0; at++ {
		if text[at] > ' ' && text[at] != '\\' {
			n--
		}
	}
	return at
}
