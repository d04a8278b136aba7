package casefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"time"

	"tftriage/internal/azure/activitylog"
	"tftriage/internal/azure/export"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/base/textio"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/state"
)

// content is what a file holds: the fields of its kind.
type content struct {
	kind       kind
	context    *model.Context
	collection *model.Collection
	plan       *model.Plan
	// planConfig is the configuration inside a saved plan.
	planConfig fs.FS
	log        *model.ApplyLog
	state      *model.State
	lock       *model.Lock
	activity   *model.ActivityLog
	// undated holds events whose dates need the time of the run to be read.
	undated  *export.Export
	snapshot *inventory.Snapshot
	health   *model.Health
	versions []model.StateVersion
	record   *record
}

var errUnrecognised = errors.New("it does not hold what its name says")

// parseText reads a text as the expected kind, or as what its content, and then its name, say that it is.
func (c *content) parseText(text string, expected kind, name string) error {
	likely := cmp.Or(expected, likelyKind(name))
	if likely == kindVersions {
		c.kind = likely
		return c.parseDocument(text)
	}
	docs, err := textio.Documents(text)
	if err != nil {
		return c.parseOther(text, likely, err)
	}
	if c.kind = expected; c.kind == kindUnknown {
		c.kind = documentKind(docs[0])
	}
	switch {
	case c.kind == kindLog:
		c.log, err = applylog.Read(strings.NewReader(text))
		return err
	case c.kind == kindContext:
		return c.parseContext(text, true)
	case c.kind == kindResources && documentKind(docs[0]) == kindResources:
	case c.kind == kindUnknown, c.kind == kindActivity, c.kind == kindResources:
		if err := c.parseExport(export.FromJSON(docs), likely); c.kind != kindUnknown {
			return err
		}
		if err := c.parseContext(text, likely == kindContext); c.kind != kindUnknown {
			return err
		}
		// A bare null counts as a free lock only if the file's name says that it is a lock.
		if c.kind = usualKind(name); likely == kindLock {
			c.kind = kindLock
		}
	}
	doc, err := textio.One(docs)
	if err != nil && c.kind != kindUnknown {
		return err
	}
	return c.parseDocument(doc)
}

func (c *content) parseDocument(doc string) (err error) {
	switch c.kind {
	case kindState:
		c.state, err = state.Parse(doc)
	case kindPlan:
		c.plan, err = plan.ParseJSON(doc)
	case kindLock:
		c.lock, err = parseLock(doc)
	case kindResources:
		c.snapshot, err = inventory.ParseSnapshot(doc)
	case kindHealth:
		c.health, err = parseHealth(doc)
	case kindRecord:
		c.record, err = parseRecord(doc)
	case kindVersions:
		if json.Unmarshal([]byte(doc), &c.versions) != nil {
			err = errUnrecognised
		}
	case kindCollection:
		if json.Unmarshal([]byte(doc), &c.collection) != nil {
			err = errUnrecognised
		}
	default:
		err = errUnrecognised
	}
	return err
}

// parseOther reads a text that is not JSON. notJSON is the JSON parser's error.
func (c *content) parseOther(text string, likely kind, notJSON error) error {
	switch {
	case errors.Is(notJSON, textio.ErrEmpty) && likely == kindState:
		c.kind = kindState
		return c.parseDocument("")
	case errors.Is(notJSON, textio.ErrEmpty), errors.Is(notJSON, textio.ErrTooDeep):
		return notJSON
	case likely == kindContext:
		return c.parseContext(text, true)
	case likely == kindLock:
		if c.lock = parsePrintedLock(text); c.lock != nil {
			c.kind = kindLock
			return nil
		}
	}
	e, err := export.FromText(text)
	if err == nil {
		if err := c.parseExport(e, likely); c.kind != kindUnknown {
			return err
		}
	} else if !errors.Is(err, export.ErrNoTable) {
		if strings.Contains(textio.Key(text[:min(len(text), 4<<10)]), "correlationid") {
			c.kind = kindActivity
		}
		return err
	}
	if errors.Is(notJSON, textio.ErrNotJSON) && likely == kindUnknown {
		if err := c.parseContext(text, false); c.kind != kindUnknown {
			return err
		}
	}
	return notJSON
}

// parseContext reads a context. Unless the file's name says that it is one, it must have a few of a context's keys.
func (c *content) parseContext(text string, promised bool) error {
	parsed, err := runcontext.Parse(text)
	timed := !parsed.StartedAt.IsZero() || !parsed.FailedAt.IsZero() || !parsed.FrozenAt.IsZero()
	if keys := runcontext.Keys(parsed); promised || keys >= 5 || keys >= 3 && timed {
		c.kind, c.context = kindContext, &parsed
	}
	return err
}

// parseExport reads rows from Azure. An empty list or an error shows no kind, so its name decides.
func (c *content) parseExport(e *export.Export, likely kind) (err error) {
	switch {
	case len(e.Rows) > 0 && activitylog.IsEvent(e.Rows[0]):
		c.kind = kindActivity
	case len(e.Rows) > 0 && isAvailability(e.Rows[0]):
		c.kind, c.health = kindHealth, healthOf(e.Rows)
		return nil
	case likely == kindHealth && len(e.Errors) == 0:
		// A list of probes names resources, and is no inventory of them.
	case len(e.Rows) > 0 && inventory.IsResource(e.Rows[0]) && (likely != kindActivity || e.Rows[0].Get("type") != ""):
		c.kind = kindResources
	case likely == kindActivity, likely == kindResources:
		if c.kind = likely; len(e.Rows) == 0 && len(e.Errors) == 0 && !e.Listed {
			return errUnrecognised
		}
	case len(e.Errors) > 0 && likely != kindUnknown:
		c.kind = likely
		return e.Errors[0].Err()
	case len(e.Errors) > 0:
		// Only a 404 that names its resource is evidence.
		if c.snapshot, err = inventory.FromExport(e); err == nil {
			c.kind = kindResources
		}
		return nil
	}
	switch c.kind {
	case kindResources:
		c.snapshot, err = inventory.FromExport(e)
	case kindActivity:
		if c.activity, err = activitylog.FromExport(e, time.Time{}); errors.Is(err, textio.ErrAmbiguousDate) {
			c.undated, err = e, nil
		}
	}
	return err
}

func (c *content) parseSavedPlan(data []byte) (err error) {
	c.kind = kindPlan
	c.plan, c.planConfig, err = plan.ParseSaved(data)
	return err
}
