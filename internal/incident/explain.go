package incident

import (
	"io"

	"tftriage/internal/incident/explain"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/applylog"
)

// Explain says what the logs at the paths show, with secrets masked. Several are
// attempts of one run, oldest first. The printed commands refer to them as name.
func Explain(name string, paths ...string) (*model.Explanation, error) {
	logs := make([]*model.ApplyLog, len(paths))
	for i, path := range paths {
		var err error
		if logs[i], err = explain.ReadFile(path); err != nil {
			return nil, err
		}
	}
	if len(logs) == 1 {
		return explained(logs[0], name), nil
	}
	return explained(applylog.Join(logs...), name), nil
}

// ExplainStream is Explain for a log that has no path, such as standard input.
func ExplainStream(r io.Reader) (*model.Explanation, error) {
	log, err := explain.Read(r)
	if err != nil {
		return nil, err
	}
	return explained(log, ""), nil
}

func explained(log *model.ApplyLog, name string) *model.Explanation {
	return explain.Log(log, explain.Options{Path: name, Mask: redact.For(nil).Text})
}
