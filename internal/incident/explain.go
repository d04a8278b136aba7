package incident

import (
	"context"
	"io"

	"tftriage/internal/base/shell"
	"tftriage/internal/incident/explain"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// Explain says what the log at a path shows, with secrets masked.
func Explain(path string, env []string) (*model.Explanation, error) {
	log, err := explain.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return explained(log, explain.Options{Path: path}, env), nil
}

// ExplainRun is Explain for the logs of the pipeline run at a URL.
func ExplainRun(ctx context.Context, url string, env []string) (*model.Explanation, error) {
	logs, remove, err := RunLogs(ctx, url, env)
	if err != nil {
		return nil, err
	}
	defer remove()
	log, err := explain.ReadJobs(logs)
	if err != nil {
		return nil, err
	}
	return explained(log, explain.Options{URL: url}, env), nil
}

// ExplainStream is Explain for a log that has no path, such as standard input.
func ExplainStream(r io.Reader, env []string) (*model.Explanation, error) {
	log, err := explain.Read(r)
	if err != nil {
		return nil, err
	}
	return explained(log, explain.Options{}, env), nil
}

func explained(log *model.ApplyLog, opts explain.Options, env []string) *model.Explanation {
	opts.Mask, opts.Shell = redact.For(nil).Text, shell.Named(env)
	return explain.Log(log, opts)
}
