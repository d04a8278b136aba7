package runs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/model"
)

// hcpObject is a run, or one of the objects that are included with it. Each fills only its own attributes.
type hcpObject struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	Attributes struct {
		Status string `json:"status"`
		Times  struct {
			Started       time.Time `json:"started-at"`
			Finished      time.Time `json:"finished-at"`
			Errored       time.Time `json:"errored-at"`
			Canceled      time.Time `json:"canceled-at"`
			ForceCanceled time.Time `json:"force-canceled-at"`
		} `json:"status-timestamps"`
		CreatedAt time.Time `json:"created-at"`
		LogURL    string    `json:"log-read-url"`
		Destroy   bool      `json:"is-destroy"`
		Targets   []string  `json:"target-addrs"`
		Replaces  []string  `json:"replace-addrs"`
		Version   string    `json:"terraform-version"`
		Folder    string    `json:"working-directory"`
		Commit    string    `json:"commit-sha"`
		// PullRequest is true of a speculative plan, whose branch may be a fork's.
		PullRequest bool `json:"is-pull-request"`
	} `json:"attributes"`
}

func describeHCP(ctx context.Context, c *client) (*Run, error) {
	api := c.ref.site() + "/api/v2"
	var answer struct {
		Data     hcpObject   `json:"data"`
		Included []hcpObject `json:"included"`
	}
	if err := c.getJSON(ctx, api+"/runs/"+c.ref.run+"?include=plan,apply,workspace,configuration_version.ingress_attributes", &answer); err != nil {
		return nil, err
	}
	record := answer.Data.Attributes
	run := &Run{Title: "HCP Terraform", Context: model.Context{
		PipelineRun: c.ref.run, TerraformVersion: record.Version,
		Mode: model.Mode{Destroy: record.Destroy, Targets: record.Targets, Replaces: record.Replaces},
	}}
	for _, object := range answer.Included {
		switch a := object.Attributes; object.Type {
		case "workspaces":
			run.Context.Folder = a.Folder
		case "ingress-attributes":
			run.Context.Commit, run.Fork = a.Commit, a.PullRequest
		case "plans":
			run.addPhase(c, "plan", object, record.CreatedAt)
			run.artifacts = append(run.artifacts, artifact{name: casefile.PlanFile, single: true, url: api + "/runs/" + c.ref.run + "/plan/json-output"})
		case "applies":
			run.addPhase(c, "apply", object, record.CreatedAt.Add(time.Second))
			run.artifacts = append(run.artifacts, artifact{name: casefile.ErroredFile, single: true, url: api + "/applies/" + url.PathEscape(object.ID) + "/errored-state"})
		}
	}
	return run, nil
}

func (r *Run) addPhase(c *client, name string, phase hcpObject, created time.Time) {
	a := phase.Attributes
	if a.Status == "pending" || a.Status == "unreachable" {
		return
	}
	r.Jobs = append(r.Jobs, Job{
		Name: name, Started: cmp.Or(a.Times.Started, created), Ended: cmp.Or(a.Times.Finished, a.Times.Errored, a.Times.ForceCanceled, a.Times.Canceled),
		Failed: a.Status != "finished", going: !slices.Contains([]string{"finished", "errored", "canceled"}, a.Status),
		writeLog: func(ctx context.Context, w io.Writer) error { return c.hcpLog(ctx, a.LogURL, w) },
	})
}

// hcpLog reads a log in pieces. It starts with the byte STX, and ends with ETX if it is whole.
func (c *client) hcpLog(ctx context.Context, address string, w io.Writer) error {
	const piece, stx, etx = 4 << 20, "\x02", "\x03"
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return errGone
	}
	unsigned := *c // the address itself is the credential
	unsigned.signs = func(string) bool { return false }
	query := u.Query()
	for offset := 0; offset <= casefile.MaxLog; {
		query.Set("limit", fmt.Sprint(piece))
		query.Set("offset", fmt.Sprint(offset))
		u.RawQuery = query.Encode()
		var data []byte
		err := unsigned.get(ctx, u.String(), "*/*", func(body io.Reader) (err error) {
			data, err = io.ReadAll(io.LimitReader(body, piece))
			return err
		})
		if offset > 0 && (errors.Is(err, errGone) || err == nil && len(data) == 0) {
			return nil
		} else if len(data) == 0 || err != nil {
			return cmp.Or(err, errGone)
		}
		offset += len(data)
		text, whole := bytes.CutSuffix(bytes.TrimPrefix(data, []byte(stx)), []byte(etx))
		if _, err := w.Write(text); err != nil || whole {
			return err
		}
	}
	return errors.New("it is too large")
}
