package probe

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// recent is how many of the newest readings are judged. The last one alone is often still filling.
const recent = 3

// staleAfter allows for the few minutes by which metrics are late.
const staleAfter = 10 * time.Minute

// Metric is a condition under which a resource counts as failing.
type Metric struct {
	Address model.Address
	Name    string
	below   bool
	limit   float64
}

// ParseMetric reads ADDRESS=NAME>LIMIT or ADDRESS=NAME<LIMIT.
func ParseMetric(text string) (Metric, error) {
	address, condition := cutAddress(text)
	if at := strings.LastIndexAny(condition, "<>"); address != "" && at > 0 {
		m := Metric{Address: address, Name: strings.TrimSpace(condition[:at]), below: condition[at] == '<'}
		var err error
		if m.limit, err = strconv.ParseFloat(strings.TrimSpace(condition[at+1:]), 64); err == nil && !math.IsNaN(m.limit) && m.Name != "" {
			return m, nil
		}
	}
	return Metric{}, usererr.New("quote it for the shell, as in --metric 'azurerm_linux_web_app.api=Http5xx>10'",
		"the metric %q is not ADDRESS=NAME>LIMIT or ADDRESS=NAME<LIMIT", text)
}

// Signal returns the metric's signal before anything is known of it.
func (m Metric) Signal() model.Signal {
	sign := ">"
	if m.below {
		sign = "<"
	}
	return model.Signal{Kind: model.SignalMetric, Address: m.Address, Target: fmt.Sprintf("%s%s%g", m.Name, sign, m.limit), Status: model.Unknown}
}

func (m Metric) breached(r armread.Reading) bool {
	if m.below {
		return r.Value < m.limit
	}
	return r.Value > m.limit
}

// Judge fails the metric if its last reading, or most of its newest, are past the limit.
// The readings are oldest first. Old readings say nothing about now: a service that is down sends none.
func (m Metric) Judge(readings []armread.Reading, now time.Time) model.Signal {
	s := m.Signal()
	if len(readings) == 0 {
		s.Detail = "Azure has no recent reading"
		return s
	}
	if at := readings[len(readings)-1].At; now.Sub(at) > staleAfter {
		s.Detail = "the newest reading is from " + at.UTC().Format("2006-01-02 15:04 UTC") + ", which is too old to judge"
		return s
	}
	newest := readings[max(len(readings)-recent, 0):]
	breaches, last := 0, 0
	var values []string
	for i, r := range newest {
		values = append(values, fmt.Sprintf("%g", r.Value))
		if m.breached(r) {
			breaches, last = breaches+1, len(readings)-len(newest)+i
		}
	}
	s.Status, s.At, s.Detail = model.Pass, newest[len(newest)-1].At, "newest readings: "+strings.Join(values, ", ")
	if 2*breaches > len(newest) || m.breached(newest[len(newest)-1]) {
		s.Status = model.Fail
		for ; last >= 0 && m.breached(readings[last]); last-- {
			s.Since = readings[last].At
		}
	}
	return s
}
