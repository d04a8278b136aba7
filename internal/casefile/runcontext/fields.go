package runcontext

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// field is one key of the file, bound to its place in a context.
type field struct {
	key string
	// aliases are other spellings, in the form of textio.Key. A nested key is
	// spelled with its parent first.
	aliases string
	get     func() string
	set     func(string) error
	// list is set for a key with several values. Its get and set join them with line breaks.
	list *[]string
}

func (f field) answersTo(name string) bool {
	return name == textio.Key(f.key) || slices.Contains(strings.Fields(f.aliases), name)
}

// fields lists the keys in the order in which they are written.
func fields(c *model.Context) []field {
	return []field{
		text("incident", &c.Incident, "incidentid incidentnumber ticket"),
		text("pipeline_run", &c.PipelineRun, "pipelinerunid pipelineid pipeline run runid build buildid"),
		lower("commit", &c.Commit, "commitsha commitid commithash gitcommit gitsha sha revision"),
		version(c),
		text("workspace", &c.Workspace, "terraformworkspace tfworkspace workspacename"),
		text("backend_key", &c.BackendKey, "statekey backendstatekey backendconfigkey"),
		text("plan_artifact", &c.PlanArtifact, "planartefact planfile planpath plan"),
		text("execution_identity", &c.Identity,
			"identity executionidentityid executionidentityobjectid identityobjectid caller principal principalid serviceprincipal"),
		moment("started_at_utc", &c.StartedAt, "startedat started startedutc start startutc starttime starttimeutc"),
		moment("failed_at_utc", &c.FailedAt,
			"failedat failed failedutc failureat failuretime failuretimeutc failedtime end endutc endtime endtimeutc endedat endedatutc finishedat finishedatutc"),
		address(c),
		lower("tool", &c.Tool, "binary"),
		lower("subscription", &c.Subscription, "subscriptionid armsubscriptionid"),
		destroy(c),
		list("targets", &c.Mode.Targets),
		list("excludes", &c.Mode.Excludes),
		list("replaces", &c.Mode.Replaces),
		text("folder", &c.Folder, ""),
		list("backend_config", &c.BackendConfig),
		list("var_files", &c.VarFiles),
		text("run_url", &c.RunURL, ""),
		lower("ci", (*string)(&c.CI), ""),
		lower("apply_in", (*string)(&c.ApplyIn), ""),
		moment("frozen_at_utc", &c.FrozenAt, "frozenat"),
		text("correlation_id", &c.CorrelationID, "correlationrequestid armcorrelationrequestid"),
		text("lineage", &c.Lineage, "statelineage expectedlineage"),
		serial(c),
		lower("plan_sha256", &c.PlanHash, ""),
		lower("variables_sha256", &c.VariablesHash, ""),
		lower("provider_lock_sha256", &c.ProviderLockHash, ""),
		text("break_glass", &c.BreakGlass, ""),
	}
}

func text(key string, at *string, aliases string) field {
	return field{key: key, aliases: aliases, get: func() string { return *at }, set: func(s string) error { *at = s; return nil }}
}

func list(key string, at *[]string) field {
	get := func() string { return strings.Join(*at, "\n") }
	return field{key: key, list: at, get: get, set: func(s string) error { *at = strings.Split(s, "\n"); return nil }}
}

func destroy(c *model.Context) field {
	get := func() string {
		if c.Mode.Destroy {
			return "true"
		}
		return ""
	}
	return field{key: "destroy_mode", get: get, set: func(s string) (err error) {
		if c.Mode.Destroy, err = strconv.ParseBool(s); err != nil {
			return errors.New("is neither true nor false")
		}
		return nil
	}}
}

func lower(key string, at *string, aliases string) field {
	f := text(key, at, aliases)
	f.set = func(s string) error { *at = strings.ToLower(s); return nil }
	return f
}

// version also takes the first line of `terraform version` or `tofu version`.
func version(c *model.Context) field {
	f := text("terraform_version", &c.TerraformVersion, "tfversion tofuversion opentofuversion")
	f.set = func(s string) error {
		words := strings.Fields(strings.ToLower(s))
		if len(words) > 1 && slices.Contains([]string{"terraform", "opentofu", "tofu"}, words[0]) {
			if c.Tool == "" {
				c.Tool = strings.TrimPrefix(words[0], "open")
			}
			s = words[1]
		}
		c.TerraformVersion = strings.TrimLeft(s, "vV")
		return nil
	}
	return f
}

func moment(key string, at *time.Time, aliases string) field {
	get := func() string {
		if at.IsZero() {
			return ""
		}
		return at.UTC().Format(time.RFC3339Nano)
	}
	return field{key: key, aliases: aliases, get: get, set: func(s string) (err error) {
		if *at, err = textio.Time(s, textio.UnknownOrder); err != nil {
			return usererr.New("write the time in UTC, as in 2026-03-14T09:26:53Z", "%w", err)
		}
		return nil
	}}
}

func address(c *model.Context) field {
	get := func() string { return string(c.FailedAddress) }
	return field{key: "failed_address", aliases: "failedresource failedresourceaddress failureaddress resourceaddress", get: get, set: func(s string) error {
		parsed, err := model.ParseAddress(s)
		if err != nil {
			return usererr.New(`copy it from the error's "with" line, as in module.net.azurerm_subnet.app["web"]`,
				"is not the address of a resource")
		}
		c.FailedAddress = parsed
		return nil
	}}
}

func serial(c *model.Context) field {
	get := func() string {
		if c.Serial == 0 {
			return ""
		}
		return fmt.Sprint(c.Serial)
	}
	return field{key: "serial", aliases: "stateserial expectedserial", get: get, set: func(s string) (err error) {
		if c.Serial, err = strconv.ParseInt(s, 10, 64); err != nil {
			c.Serial = 0
			return errors.New("is not a whole number")
		}
		return nil
	}}
}
