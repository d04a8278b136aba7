package wording

import "tftriage/internal/triage/rules"

// words is how a rule's findings read.
type words struct {
	// why is the finding's sentence. Without one, the sentence is that of the finding's clue.
	why string
	// cell replaces the few words that the matrix has for the object.
	cell string
	// headline replaces the remedy's clause in the first line.
	headline string
}

var ruleWords = map[rules.ID]words{
	"other_workspace_selected": {why: "the folder has the workspace {got} selected, and the run used {want}"},
	"other_providers":          {why: "the provider lock file is not the one that the run had"},
	"other_variables":          {why: "the variable files are not the ones that the run had"},
	"other_saved_plan":         {why: "the saved plan is not the one that was frozen"},
	"other_configuration":      {why: "the configuration differs from the approved plan's in {names}"},
	"other_version":            {why: "version {want} made the plan, but the run's context names {got}. Correct terraform_version, or give the plan that the run applied"},
	"log_of_another_run":       {why: "the log shows work on it, but the approved plan left it alone. The two are not of one run"},

	"lock_held_by_other":                {why: "{lock} holds the state, and is not this run's"},
	"state_moved":                       {why: "the state went from serial {want} to {got} while the evidence was read"},
	"older_state_put_back":              {why: "the run began at serial {want}, and the state now has {got}. Someone put an older state back"},
	"state_not_saved":                   {why: "errored.tfstate holds work that the stored state lacks. An apply now would fork the state"},
	"errored_state_has_replaced_object": {why: "errored.tfstate records it, but the object in Azure is one that someone else has made since"},
	"errored_state_missing":             {why: "the log shows that the state could not be saved, and the run's errored.tfstate is not in the case"},
	"lock_left_behind":                  {why: "{lock} still holds the state"},

	"replace_lost_data": {why: "the replace destroyed it with its data, and did not make the new one", cell: "DATA LOST: destroyed, and not made again"},
	"deposed_is_live":   {why: "destroying this deposed object would destroy the live one, which has the same ID", cell: "deposed, with the live object's ID"},

	"host_left_failed":           {why: "the run's write left the object that holds it in the Failed state"},
	"orphan_busy":                {why: "Azure is still provisioning it"},
	"orphan_failed":              {why: "this run's create left it in the Failed state. An import would adopt a broken object"},
	"orphan_not_importable":      {why: "this run made it. {text}"},
	"orphan_not_declared":        {why: "the log shows this run making it, but this configuration does not have it", headline: "the log shows {object}, which this configuration does not have"},
	"import_resets_arguments":    {why: "an import cannot read back {names}, and the plan would then replace it"},
	"orphan_name_lost":           {why: "its name holds a random value that the run never saved. A rerun would make a second object under another name"},
	"leftover_blocks_create":     {why: "{got} was left behind, and its create would fail on that name. Delete it first"},
	"import_id_unknown":          {why: "it is this run's, but its import ID cannot be worked out: {text}"},
	"create_may_exist":           {why: "its create may have reached Azure, and {clue}"},
	"create_may_exist_elsewhere": {why: "its create may have taken effect in a service that tftriage cannot read"},
	"only_an_export_lacks_it":    {why: `its create ended "already exists". Only a saved listing says that it has gone since, and that listing may have been filtered`},
	"name_soft_deleted":          {why: "a soft-deleted object holds its name"},

	"recorded_and_failed":         {why: "it is in the Failed state after this run's write. A plan neither shows nor repairs that"},
	"state_claims_refused_update": {why: "Azure refused the update of {names}, but the state has the new value. No plan will send it again", cell: "the state claims an update that Azure refused"},
	"still_busy":                  {why: "Azure is still working on it"},
	"recorded_not_present":        {headline: "{object} is in the state, but not in Azure"},
	"tainted_but_healthy":         {why: "it is healthy but tainted, so a rerun would destroy it and make it again"},
	"dependency_not_ready":        {why: "the rerun needs it, and Azure has it in the state {text}"},
	"destroyed_but_listed":        {why: "Terraform destroyed it, but Azure still lists it"},
	"cut_off_elsewhere":           {why: "its operation was cut off in a service that tftriage cannot read, and may still be running"},
	"difference_hidden_from_plan": {why: "Azure differs from the configuration in {names}, and the fresh plan does not see that"},

	"new_plan_approved": {why: "a new plan was approved, by {clue}. Retry would run the old one", headline: "apply the newly approved plan in a new run"},

	"import_then_replace":    {why: "the plan would import it and then destroy it, because of {names}", headline: "the rehearsal shows that the import would destroy {object}"},
	"import_overwrites":      {why: "it differs from the approved configuration in {names}", headline: "the rehearsal shows that the import would overwrite values of {object}"},
	"import_plan_unapproved": {why: "the plan with the imports would {text} it, which nobody approved", headline: "the rehearsal shows changes that nobody approved"},

	"approved_work_is_done":   {cell: "approved work may have been dropped"},
	"destroys_same_object":    {cell: "someone has made it again", headline: "a rerun would destroy {object}, which someone has made again"},
	"destroys_no_kept_object": {headline: "a rerun would destroy {object}, which another address manages too"},
	"parent_exists":           {headline: "the parent of {object} is gone or busy"},
	"action_is_approved":      {headline: "a rerun would call {text}, which nobody approved"},

	"revert_does_harm":    {why: "{text}"},
	"change_hurt_service": {why: "this run changed it, and {clue}"},
	"unexplained_trouble": {why: "no completed change of this run explains this trouble: {clue}"},

	"data_destroyed":         {why: "DATA LOST: the run destroyed {objects} for a replace. No Terraform step brings the data back"},
	"replace_half_done":      {why: "A replace is half done. Until the rerun, Azure does not have {objects}"},
	"value_lost":             {why: "The value of {objects} is lost, and cannot be imported. The rerun draws a new one, and changes what was built from it"},
	"namesake_exists":        {why: "An object with the name of {objects} existed before the run, and is taken for someone else's. The rerun makes one more"},
	"recorded_object_remade": {why: "someone deleted {objects} after the run had made it, and made it again. The state now stands for their object"},
	"break_glass":            {why: "Break-glass run: {text}"},
	"warned_before_apply":    {why: "Before the apply: {text}"},
	"ran_from_workstation":   {why: "The repository may not describe what ran: {clue}"},
	"version_skew":           {why: "Version skew: the run used {want} and this machine has {got}. Recover with {want}"},
}

// remedyWords holds, for each remedy, its clause in the first line, and what settles a gate that waits for it.
// An escalation's clause names the trouble. Any other says what must come before the rerun.
var remedyWords = map[rules.Remedy]struct{ headline, settle string }{
	rules.GetSource:        {"get {source}", "get {source}"},
	rules.MendFile:         {"replace the evidence that cannot be used: {gap}", "replace that file or read that source again, then diagnose again"},
	rules.CollectAgain:     {"collect again: {clue}", "fix anything that could not be read, then read the evidence again"},
	rules.ConfirmContext:   {"confirm the run's context", "give the saved plan or the frozen context of the run"},
	rules.ConfirmDead:      {"confirm that the job on {holder} has stopped, and release its lock", "confirm that the lock's job has stopped, and record that"},
	rules.ConfirmUnlocked:  {"confirm that nothing holds the lock", "make sure that nothing holds the lock, record that with `attest CASE unlocked`, and verify again"},
	rules.NameProbe:        {"name a probe", "name a probe with --probe ADDRESS=URL or --metric, so that verify can tell whether the service is back"},
	rules.Rehearse:         {"rehearse the imports", "rehearse the imports"},
	rules.PlanPrevious:     {"plan the previous commit", "collect again, with --previous naming the last good commit"},
	rules.LookAt:           {"look at {object}", "look at {object} in Azure"},
	rules.FindImpact:       {"find out why the service is failing", ""},
	rules.LookAgain:        {"wait", "look again in a few minutes"},
	rules.RestoreContext:   {"go back to the code and settings that the run had", ""},
	rules.FixCause:         {"fix the cause: {error}", "fix the cause, and record that"},
	rules.Unlock:           {"release the dead job's lock", ""},
	rules.Untaint:          {"untaint {object}, or the rerun destroys it", ""},
	rules.RecoverDeleted:   {"deal with the soft-deleted object that holds the name of {object}", ""},
	rules.PlanAgain:        {"make and check a fresh plan", "make a fresh plan, and check it"},
	rules.SupplyInput:      {"supply what is missing", "supply what is missing, and diagnose again"},
	rules.NameSubscription: {"name the subscription that the run used", "name the subscription that the run used"},
	rules.ApprovePlan:      {"have the fresh plan approved", "have the fresh plan approved, and record that"},
	rules.AllowScript:      {"confirm that the script of {object} may run again", "confirm that the script may run again, and record that"},
	rules.RunScript:        {"run the provisioner or action of {object}, which Terraform never will", "run it, and record that with `attest CASE script-ok`"},
	rules.ListChildren:     {"list what is in it", ""},
	rules.RemoveOrphan:     {"remove what the run left for {object}", ""},

	rules.AskChanger:    {headline: "a rerun would undo someone's work on {object}"},
	rules.WeighDelete:   {headline: "deleting {object} would lose more than this run put there"},
	rules.RenameNew:     {headline: "the create of {object} would collide with an object of the same name"},
	rules.FindState:     {headline: "this is not the state that the run used"},
	rules.AskLockHolder: {headline: "someone else holds the state's lock"},
	rules.AskWriter:     {headline: "someone else has written the state since the run began"},
	rules.PushState:     {headline: "the run could not save its state, and errored.tfstate must be pushed first"},
	rules.RescueState:   {headline: "the run could not save its state, and errored.tfstate must be pushed first"},
	rules.RestoreData:   {headline: "data is lost. {object} was destroyed and not made again"},
	rules.AskOwner:      {headline: "{object} exists in Azure, and is not shown to be this run's"},
	rules.AskAuthor:     {headline: "a rerun would {fresh} {object} in a way that nobody approved"},
	rules.ChooseValues:  {headline: "{object} exists in Azure, and is not what was approved"},
	rules.ChooseWayBack: {headline: "the change has hurt the service, and rolling it back would do more harm"},
	rules.Repair:        {headline: "{object} was left Failed in Azure, which no plan repairs"},
	rules.SetValues:     {headline: "the state has an update of {object} that Azure may never have got"},
	rules.MoveAside:     {headline: "{object} was replaced in Azure, and the state still holds the old object"},
	rules.Forget:        {headline: "{object} shares its ID with the live object, which a rerun would destroy"},
}
