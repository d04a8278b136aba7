package casefile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// parseHealth reads model.Health, with times and statuses as people type them.
func parseHealth(doc string) (*model.Health, error) {
	const hint = `write it as {"signals": [{"kind": "http", "target": "…", "address": "…", "status": "fail"}]}`
	signals := model.Value(doc)
	if !signals.IsArray() {
		signals = member(signals, "signals", "probes", "checks")
	}
	if !signals.IsArray() && signals != "null" {
		return nil, usererr.New(hint, "it has no list of signals")
	}
	health := &model.Health{}
	for _, raw := range signals.Members {
		signal, err := parseSignal(raw)
		if err != nil {
			return nil, usererr.New(hint, "signal %d %w", len(health.Signals)+1, err)
		}
		health.Signals = append(health.Signals, signal)
	}
	return health, nil
}

// member returns an object's value under the first of the keys that it has.
func member(object model.Value, keys ...string) model.Value {
	for _, key := range keys {
		if v := object.Get(key); v != "" {
			return v
		}
	}
	return ""
}

func parseSignal(raw model.Value) (s model.Signal, err error) {
	text := func(keys ...string) string { return strings.TrimSpace(member(raw, keys...).Text()) }
	s = model.Signal{
		Kind: model.SignalKind(strings.ToLower(text("kind"))), Target: text("target", "url", "name"), AzureID: text("azure_id", "resource_id"),
		Status: healthStatus(text("ok", "healthy", "status")), Detail: text("detail"), CorrelationID: text("correlation_id"),
		StoppedByPerson: raw.Get("stopped_by_person").IsTrue(),
	}
	if s.Status == "" {
		return s, fmt.Errorf("has a status that is not %s, %s or %s", model.Pass, model.Fail, model.Unknown)
	}
	if about := text("address", "resource"); strings.HasPrefix(about, "/") {
		s.AzureID = about
	} else if about != "" {
		if s.Address, err = model.ParseAddress(about); err != nil {
			return s, errors.New("has an address that is not a resource's")
		}
	}
	for key, at := range map[string]*time.Time{"at": &s.At, "since": &s.Since} {
		if text(key) == "" {
			continue
		}
		if *at, err = textio.Time(text(key), textio.UnknownOrder); err != nil {
			return s, fmt.Errorf("has a time that %w", err)
		}
	}
	return s, nil
}

func healthStatus(word string) model.Status {
	switch strings.ToLower(word) {
	case "pass", "passed", "passing", "true", "ok", "up", "healthy", "available":
		return model.Pass
	case "fail", "failed", "failing", "false", "down", "unhealthy", "unavailable", "degraded":
		return model.Fail
	case "unknown":
		return model.Unknown
	}
	return ""
}

// isAvailability reports whether a row is one of Resource Health's availability statuses.
func isAvailability(row model.Value) bool {
	return row.Get("properties", "availabilityState") != "" &&
		strings.Contains(strings.ToLower(row.Get("id").Text()), "/providers/microsoft.resourcehealth/")
}

func healthOf(rows []model.Value) *model.Health {
	health := &model.Health{}
	for _, row := range rows {
		p := row.Get("properties")
		id, name, _ := strings.Cut(strings.ToLower(row.Get("id").Text()), "/providers/microsoft.resourcehealth/")
		// The other entries of a list are history.
		if !strings.HasSuffix(name, "/current") {
			continue
		}
		state := p.Get("availabilityState").Text()
		s := model.Signal{Kind: model.SignalResourceHealth, AzureID: id, Status: cmp.Or(healthStatus(state), model.Unknown), Detail: state}
		s.At, _ = textio.Time(p.Get("reportedTime").Text(), textio.UnknownOrder)
		// The API has both spellings.
		s.Since, _ = textio.Time(cmp.Or(p.Get("occuredTime"), p.Get("occurredTime")).Text(), textio.UnknownOrder)
		health.Signals = append(health.Signals, s)
	}
	return health
}
