package wording

import (
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/safety"
)

var verifyClues = map[facts.Clue]string{
	safety.StateGone:         "the backend holds no state",
	safety.FirstState:        "there was no state after the failure, and there is now one with the lineage {got}",
	safety.SerialMoving:      "the serial went from {want} to {got} during the verification, so someone is writing the state",
	safety.SerialAdvanced:    "the serial went from {want} to {got}",
	safety.SerialWentBack:    "the serial went back from {want} to {got}, so someone put an older state in its place",
	safety.NothingApplied:    "the serial is still {got}, so nothing was applied or imported",
	safety.NothingWasLeft:    "the serial is still {got}, and the recovery had nothing new to record",
	safety.StillLocked:       "{lock} holds the state",
	safety.ImportNotApplied:  "its import has not been applied",
	safety.StillPlanned:      "a fresh plan would {fresh} it",
	safety.PlanIsEmpty:       "a fresh plan has nothing left to do",
	safety.OnlyRecurring:     "a fresh plan has only {changes} that every plan of this configuration has",
	safety.FullPlanOwed:      "a -target plan passed at {at} ({text}), and no full plan has been checked since",
	safety.FullPlanChecked:   "a full plan was checked after the -target plan",
	safety.SignalPasses:      "{signal} passes",
	safety.SignalUnread:      "{signal} could not be read: {reading}",
	safety.SignalNotRepeated: "{signal} failed during the incident, and was not tried again",
	safety.StillInState:      "it was to leave the state, and is still in it",
	safety.MissingInState:    "it is missing from the state",
	safety.StillHarmful:      "it still has the values of the change that hurt the service",
	safety.Seized:            "the state now manages {got}, and nothing shows that this object is this stack's. If it is, record that with `attest CASE ours`",
	safety.OtherID:           "it has the ID {got}, not {want}",
	safety.StillTainted:      "it is tainted",
	safety.AzureNotAsked:     "Azure could not be asked whether it is healthy",
	safety.AllAsDecided:      "each of the state's objects ({count}) is where the decision put it",
	safety.Unmanaged:         "{got} is in Azure and not in the state",
	safety.MayBeUnmanaged:    "the state lacks {got}, and Azure did not say whether it exists",
	safety.NoneIsUnmanaged:   "of the objects that the run made, planned or replaced ({count}), none is left unmanaged",
	safety.LossStands:        "the run destroyed its data, and a new object starts empty. Once the data is restored or given up, record that with `tftriage attest CASE accept-loss ADDRESS`",
	safety.WorkDone:          "no approved replace, value, provisioner or action was dropped",
	safety.ReplaceNotLogged:  "a checked plan replaces it, and nothing shows yet that it was applied. If it was, do not replace it again: the Activity Log can be 20 minutes late",
	safety.ReplaceNotShown:   "it was to be replaced, and nothing shows that it was. Plan with -replace, and check that plan",
}
