package cli

import (
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/ciserver"
	"tftriage/internal/model"
)

func TestExplainReadsARunsJobsApart(t *testing.T) {
	t.Parallel()
	const start = "azurerm_subnet.a: Creating...\n"
	server := ciserver.Start(ciserver.Run{Jobs: []ciserver.Job{
		{Name: "prod", Failed: true, Log: start + "\nError: creating Subnet: polling after CreateOrUpdate: context deadline exceeded\n\n  with azurerm_subnet.a,\n"},
		{Name: "dev", Log: start + "azurerm_subnet.a: Creation complete after 1s\n\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"},
	}})
	defer server.Close()
	url := server.URL(model.GitHubActions)
	var out strings.Builder
	app := App{In: strings.NewReader(""), Out: &out, Err: &out, Env: append(server.Env(), "TFTRIAGE_SHELL=posix"), Now: time.Now}
	app.Run(t.Context(), []string{"explain", url})
	for _, want := range []string{"DO NOT RETRY YET", "azurerm_subnet.a in prod", "tftriage diagnose " + url + "\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
}
