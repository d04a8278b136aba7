package sweep

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// Lack is evidence that the responder does not have.
type Lack string

// The lacks. docs/sweep.md describes each.
const (
	SavedPlan    Lack = "saved-plan"
	PrintedPlan  Lack = "any-plan"
	Log          Lack = "log"
	LogEnd       Lack = "log-end"
	TextLog      Lack = "text-log"
	ErroredState Lack = "errored-state"
	LateEvents   Lack = "recent-events"
	EventAccess  Lack = "event-access"
	ReadAccess   Lack = "read-access"
	Quota        Lack = "quota"
)

func (in Incident) lacks(some ...Lack) bool {
	return slices.ContainsFunc(in.Lacks, func(lack Lack) bool { return slices.Contains(some, lack) })
}

// hasNoPlan is true where the responder has neither the saved plan nor a log that prints it.
func (in Incident) hasNoPlan() bool {
	return in.lacks(SavedPlan, PrintedPlan) && in.lacks(Log, PrintedPlan, TextLog)
}

// handOver leaves the responder what the incident lets them have of the job's last attempt, and
// returns their first command.
func (sc *scene) handOver(planStep, applyStep string) (diagnose string, err error) {
	if sc.lacks(LogEnd) {
		lines := slices.Collect(strings.Lines(applyStep))
		applyStep = strings.Join(lines[:len(lines)/2], "")
	}
	if !sc.lacks(PrintedPlan, TextLog) {
		applyStep = planStep + applyStep
	}
	diagnose = "tftriage diagnose"
	if err = os.RemoveAll(sc.Path(rig.LogFile)); !sc.lacks(Log) && applyStep != "" {
		diagnose, err = diagnose+" --log "+rig.LogFile, sc.Write(rig.LogFile, applyStep)
	}
	if _, missing := os.Stat(sc.Path(rig.PlanFile)); missing != nil || sc.lacks(SavedPlan, PrintedPlan) {
		err = errors.Join(err, os.RemoveAll(sc.Path(rig.PlanFile)))
	} else {
		diagnose += " --plan " + rig.PlanFile
	}
	if sc.lacks(ErroredState) {
		err = errors.Join(err, os.RemoveAll(sc.Path("errored.tfstate")))
	}
	sc.hinderReads()
	return diagnose + sc.contextFlag(), err
}

func (sc *scene) hinderReads() {
	hinder := func(kind standin.FaultKind, times int, apis ...standin.API) {
		for _, api := range apis {
			sc.obstacles = append(sc.obstacles, standin.Fault{Kind: kind, Reads: true, API: api, Caller: standin.Responder, Times: times})
		}
	}
	conditions := sc.Lab.Conditions()
	for _, lack := range sc.Lacks {
		switch lack {
		case LateEvents:
			conditions.LogLag, conditions.GraphLag = 15*time.Minute, 5*time.Minute
		case EventAccess:
			hinder(standin.Refuse, 0, standin.APIActivityLog, standin.APIGraph)
		case ReadAccess:
			hinder(standin.Refuse, 0, standin.APIResources)
		case Quota:
			conditions.PageSize, conditions.Quotas = 7, true
			hinder(standin.Throttle, 3, standin.APIResources, standin.APIActivityLog, standin.APIGraph, standin.APIBlob)
		}
	}
	sc.Lab.SetConditions(conditions)
	sc.rearm()
}
