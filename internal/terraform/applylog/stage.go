package applylog

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// stage says how far the request got. Accepted lets an object be imported as
// this run's, and Refused and NotSent let a rerun through, so whatever is unsure stays "".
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
		r.says("nameavailab", "availabilitycheck"):
		return model.NotSent
	case r.wasPolling():
		return model.Accepted
	case r.startsWith("retrieving", "reading", "listing", "makingread", "getting", "loading", "fetching", "failedtoretrieve", "unabletodetermine"):
		return r.stageOfRead()
	case r.isLaterStep():
		return model.Accepted
	case r.signInFailed():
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
	case r.cause == model.CauseStateNotSaved:
		return "", true
	case r.planned, r.cause == model.CauseStateLocked, r.cause == model.CauseStalePlan, r.address.IsData(), r.says("inconsistentfinalplan", "invalidplan"):
		return model.NotSent, true
	case r.cause == model.CauseProviderCrash:
		return "", true
	case r.cause == model.CauseInconsistentResult:
		return model.Accepted, true
	case r.op != nil && r.op.Action == model.Create && (r.op.provisioned || isProvisioner(r.text)):
		return model.Accepted, true
	case isProvisioner(r.text):
		return "", true
	case r.cause == model.CauseAlreadyExists && len(r.codes) == 0 && r.status == 0:
		return model.NotSent, true
	case r.op == nil && r.address == "" && r.block == "" && r.sourced && !r.cut, r.startsWith("buildingaccount", "buildingazurermclient", "theplanfiledescribes"):
		// It is an error of the configuration, or of setting the provider up.
		return model.NotSent, true
	}
	return "", false
}

func (r *report) isAzapi() bool {
	return r.says("(resourceid", `"resource:`) || strings.HasPrefix(r.address.Type(), "azapi_")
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
	case r.says("pollingfailed"):
		return true
	case r.status == 200:
		return r.says("gethttp") && len(r.codes) > 0
	case r.status != 0 || len(r.codes) == 0 || r.signInFailed():
		return false
	}
	// autorest gives the result of an operation as a bare code and message.
	return r.says("waitingfor", "waitingon", "pollingafter") && r.says(":code=") && !r.says("failuresending", "failureresponding")
}

func (r *report) signInFailed() bool {
	return slices.ContainsFunc(r.codes, func(code string) bool { return strings.HasPrefix(code, "AADSTS") }) ||
		r.says("authorizingrequest", "refreshthetoken", "acquireaccesstoken", "credentialstoken", "credentialauthenticationfailed", "runningazurecli")
}

// stageOfRead judges a failed read. A create reads its own object only once it
// has made it, and its parent before; an update or a delete may read at any point.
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

// subject returns the provider's words for what it was working on, up to that object's name.
func (r *report) subject() string {
	if end := strings.IndexAny(r.words, `"(:`); end >= 0 {
		return r.words[:end]
	}
	return r.words
}

// speaksOf reports whether the error's subject is an object of the resource type.
func (r *report) speaksOf(kind string) bool {
	words := strings.Split(kind, "_")
	subject := strings.TrimSuffix(strings.TrimSuffix(r.subject(), "address"), "service")
	last := words[len(words)-1]
	// A short last word, as in "Key Vault" for a key or "Subnet" for a net, must end the subject.
	return len(words) > 1 && (strings.HasSuffix(subject, last) || len(words) > 2 && strings.Contains(subject, words[len(words)-2]+last))
}

// speaksOfParent reports whether the subject is what the type's name starts with, as a subnet is to its associations.
func (r *report) speaksOfParent(kind string) bool {
	words := strings.Split(kind, "_")
	for n := 2; n < len(words); n++ {
		if strings.HasSuffix(r.subject(), strings.Join(words[1:n], "")) {
			return true
		}
	}
	return r.says("parent")
}

// isLaterStep recognises the writes that follow the main one, such as "updating
// `blob_properties`" in a create. The object is there, whatever the answer to them.
func (r *report) isLaterStep() bool {
	if r.op == nil {
		return false
	}
	if r.op.Action == model.Delete {
		return r.startsWith("purging")
	}
	subject := r.subject()
	if r.op.Action != model.Create || !r.startsWith("updating", "setting", "enabling", "disabling", "configuring") {
		return false
	}
	_, object, ofObject := strings.Cut(subject, "for")
	return strings.Contains(subject, "`") || ofObject && object != "" && r.speaksOf(r.address.Type())
}

// stageOfAnswer judges an error of the write itself.
func (r *report) stageOfAnswer() model.Stage {
	serverError := slices.ContainsFunc(r.codes, func(code string) bool {
		return strings.Contains(code, "Internal") || strings.Contains(code, "Timeout") || strings.Contains(code, "TimedOut") ||
			code == "ServiceUnavailable" || code == "BadGateway"
	})
	switch {
	case r.says("gethttp", "#get", "performingget"):
		// It was a read, before the write or after it.
		return ""
	case r.status >= 400 && r.status < 499 && r.status != 408:
		return model.Refused
	case r.cause == model.CauseProvisioningFailed:
		return model.Accepted
	case r.status != 0 || serverError:
		return ""
	case len(r.codes) > 0:
		if r.says("failuresendingrequest") {
			return model.Refused
		}
		return ""
	}
	switch r.cause {
	case model.CauseNameTaken, model.CauseSoftDeleted, model.CauseInUse, model.CauseInvalidRequest:
		// With no answer from Azure in it, the error is the provider's own check.
		return model.NotSent
	}
	return ""
}
