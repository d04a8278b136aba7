package applylog

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// stage says how far the request got. It returns "" when unsure, since each answer has consequences: Accepted lets an object
// be imported as this run's, and Refused and NotSent allow a rerun.
func (r *report) stage() model.Stage {
	stage := r.stageByText()
	// The part that was cut off could have said that the write went through.
	if r.cut && !r.sourced && stage != model.Accepted {
		return ""
	}
	return stage
}

func (r *report) stageByText() model.Stage {
	if stage, decided := r.stageByCause(); decided {
		return stage
	}
	switch {
	case r.says("presenceof", "checkingforexisting", "checkingifexisting", "checkingforanexisting", "checkingforthepresence", "existenceof"),
		r.says("nameavailab", "availabilitycheck", "#checknameexists"), r.startsWith("loadingroledefinitionlist") && r.op == nil:
		return model.NotSent
	case r.retriedItsWrite():
		return ""
	case r.wasPolling():
		return model.Accepted
	case r.missedItsParent():
		return model.NotSent
	case r.isRead():
		return r.stageOfRead()
	}
	if stage, decided := r.stageOfLaterStep(); decided {
		return stage
	}
	stage := r.stageOfRequest()
	if stage != model.Accepted && r.mayFollowAWrite(stage) {
		return ""
	}
	return stage
}

// mayFollowAWrite reports whether the error may be of a later call of a create that takes several.
func (r *report) mayFollowAWrite(stage model.Stage) bool {
	kind := r.address
	if kind == "" {
		kind = model.Address(r.block)
	}
	if kind == "" || r.op != nil && r.op.Action != model.Create || r.op == nil && r.startsWith("deleting", "failedtodelete") {
		return false
	}
	if r.cause == model.CauseInvalidConfig {
		// Words such as "parsing" or "setting" name a step, which may be in the read that follows the write.
		step, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(r.spacedSubject(), "error "), "while "), " ")
		isStep := strings.HasSuffix(step, "ing") && step != "expanding" && step != "validating"
		return isStep || r.says("parsing", "wasmissingthe") || !restype.Of(kind, "").OneCall
	}
	// The provider's checks of a name come before its first write.
	if stage == model.NotSent && (r.cause == model.CauseNameTaken || r.cause == model.CauseSoftDeleted) {
		return false
	}
	return !restype.Of(kind, "").OneCall && !r.namesTheMainWrite(kind.Type())
}

func (r *report) stageOfRequest() model.Stage {
	if r.signInFailed() {
		// Without the provider's word for the step, a long operation may have been polling.
		if r.says("performing", "preparingrequest", "building") && !r.isAzapi() || r.op == nil || r.op.Elapsed < 10*time.Second && !r.isAzapi() {
			return model.NotSent
		}
		return ""
	}
	return r.stageOfAnswer()
}

func (r *report) stageByCause() (stage model.Stage, decided bool) {
	switch {
	case r.cause == model.CauseStateNotSaved, r.isOfAction():
		return "", true
	case r.planned, r.ofImport, r.cause == model.CauseStateLocked, r.cause == model.CauseStalePlan, r.address.IsData(), r.says("inconsistentfinalplan", "invalidplan"):
		return model.NotSent, true
	case r.cause == model.CauseProviderCrash:
		return "", true
	case r.cause == model.CauseInconsistentResult:
		return model.Accepted, true
	case r.op != nil && r.op.Action == model.Create && (r.op.Provisioned || isProvisioner(r.text)):
		return model.Accepted, true
	case isProvisioner(r.text):
		return "", true
	case r.cause == model.CauseAlreadyExists && len(r.codes) == 0 && r.status == 0:
		return model.NotSent, true
	case r.op == nil && r.address == "" && r.block == "" && r.sourced && !r.cut, r.isOfSetUp(),
		r.cause == model.CauseInvalidConfig && (r.checksConfig() || cause.HasTitle(r.words)):
		// It is an error of the configuration, or of setting the provider up.
		return model.NotSent, true
	case r.startsWith("kubernetesclusterunreachable", "couldnotdownloadchart", "cannotre-useaname", "cannotreuseaname"),
		r.says("defaultauth:"), r.cause == model.CauseNetwork && strings.Contains(r.own, `"http://localhost/`):
		return model.NotSent, true
	}
	return "", false
}

func (r *report) isRead() bool {
	return r.startsWith("retrieving", "reading", "listing", "makingread", "getting", "loading", "fetching", "failedtoretrieve", "unabletodetermine")
}

func (r *report) isAzapi() bool {
	return r.says("(resourceid", `"resource:`) || strings.HasPrefix(r.address.Type(), "azapi_")
}

// missedItsParent recognises the provider's own finding, in a create, that what the object belongs to is not there.
func (r *report) missedItsParent() bool {
	kind := r.address.Type()
	return r.op != nil && r.op.Action == model.Create && r.cause == model.CauseNotFound && r.status == 0 && len(r.codes) == 0 &&
		!r.speaksOf(kind) && (r.speaksOfParent(kind) || r.startsWith("unabletolocate"))
}

// retriedItsWrite recognises a provider that repeats a refused write itself, and calls that waiting.
func (r *report) retriedItsWrite() bool {
	return r.status == 400 && r.startsWith("waitingfor") && r.says("tobecreated") && !r.says("polling")
}

func (r *report) wasPolling() bool {
	if r.says("polling", "waitingfor", "waitingon", "waitforcompletion", "future#", "future.", "waitingcreat", "waitingupdat", "waitingdelet") {
		return true
	}
	if r.says("gethttp", `get"`) {
		for _, part := range [...]string{"/operations/", "/operationresults/", "/operationstatus", "operationstatuses/", "asyncoperation", "/asyncoperations/"} {
			if strings.Contains(r.own, part) {
				return true
			}
		}
	}
	return r.status == 201 || r.status == 202 || r.operationFailed()
}

// operationFailed reports whether Azure itself said that an operation it had accepted failed.
func (r *report) operationFailed() bool {
	switch {
	case r.says("pollingfailed:executingrequest"):
		// It was the poll that failed.
		return false
	case r.says("pollingfailed", "theazureapireturned"):
		return true
	case r.status == 200:
		return r.says("gethttp", "terminatedwithstatus") && len(r.codes) > 0
	case r.status != 0 || len(r.codes) == 0 || r.signInFailed():
		return false
	}
	// autorest gives the result of an operation as a bare code and message.
	bare := (r.says(":code=") || r.startsWith("code=")) && !r.says("failuresending", "failureresponding")
	return bare && (r.says("waitingfor", "waitingon", "pollingafter") || r.hasServerError() && !r.says("originalerror"))
}

func (r *report) signInFailed() bool {
	return r.cause == model.CauseSignInFailed || slices.ContainsFunc(r.codes, func(code string) bool { return strings.HasPrefix(code, "AADSTS") }) ||
		r.says("authorizingrequest", "refreshthetoken", "acquireaccesstoken", "credentialstoken", "credentialauthenticationfailed", "runningazurecli")
}

// stageOfRead judges a failed read. A create reads its parent before the write, and its own object only after the write. An
// update or a delete may read at any point.
func (r *report) stageOfRead() model.Stage {
	if r.op == nil || r.op.Action != model.Create {
		return ""
	}
	kind := r.address.Type()
	switch {
	case r.isAzapi() || r.speaksOf(kind):
		return model.Accepted
	case r.cause == model.CauseNotFound && r.speaksOfParent(kind), r.says("roledefinition"), r.startsWith("unabletodetermine"):
		return model.NotSent
	}
	return ""
}

// stageOfAnswer judges an error of the write itself.
func (r *report) stageOfAnswer() model.Stage {
	switch {
	case r.says("gethttp", "#get", "#list", "performingget", "performinglist", "client.get("):
		// It was a read, before the write or after it.
		return ""
	case r.status >= 400 && r.status < 499 && r.status != 408:
		return model.Refused
	case r.cause == model.CauseProvisioningFailed:
		return model.Accepted
	case r.status != 0 || r.hasServerError():
		return ""
	case len(r.codes) > 0:
		if r.says("failuresendingrequest") {
			return model.Refused
		}
		return ""
	}
	switch r.cause {
	case model.CauseNameTaken, model.CauseSoftDeleted, model.CauseInUse, model.CauseInvalidConfig:
		// With no answer from Azure in it, the error is the provider's own check.
		return model.NotSent
	}
	return ""
}
