package standin

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

const noProperties = `{"properties":{}}`

func webServices() []Service {
	const sites = "Microsoft.Web/sites"
	rows := []Service{
		{
			Type: "Microsoft.Web/serverfarms", CreateStatus: http.StatusOK, States: creating(stateField("status", "Ready Creating Pending")), Envelope: BareCapitals,
			Defaults: `{"sku":{"capacity":1},"properties":{"maximumNumberOfWorkers":10,"maximumElasticWorkerCount":1,"perSiteScaling":false,"reserved":false}}`,
			Fill: func(w *Write) {
				// The provider reads a site's operating system from its plan's kind when it imports the site.
				fillIn(w.Body, Object{"kind": map[any]string{true: "linux", false: "app"}[Lookup(w.Body, "properties.reserved")]})
			},
		},
		{
			Type: "Microsoft.App/containerApps", Async: true, States: []StateField{provisioning("InProgress", "InProgress")}, SystemData: true, Spelling: "containerapps",
			Defaults: `{"properties":{"runningStatus":"Running","latestRevisionName":"{name}--1"}}`, Actions: map[string]string{"listSecrets": `{"value":[]}`},
		},
		{
			Type: "Microsoft.ApiManagement/service", Polling: ByLocation, Takes: 35 * time.Minute, CreatedAt: "createdAtUtc",
			Defaults: `{"properties":{"platformVersion":"stv2","gatewayUrl":"https://{name}.api.example.com"}}`,
		},
	}
	for _, site := range []string{sites, sites + "/slots"} {
		rows = append(rows, siteService(site),
			Service{Type: site + "/config", Envelope: BareCapitals, Listed: true, Show: hideSiteSecrets, Fill: fillSiteSetting},
			Service{Type: site + "/sourcecontrols", Async: true, Polling: ByBody, States: []StateField{provisioning("InProgress", "InProgress")}, Envelope: BareCapitals},
		)
	}
	return rows
}

func siteService(kind string) Service {
	const allowed = `{"properties":{"allow":true}}`
	return Service{
		Type: kind, CreateStatus: http.StatusOK, States: own("state", "Running - - - - Stopped"),
		Envelope: BareCapitals, Busy: Fault{Status: http.StatusTooManyRequests, Code: "429"},
		WriteOnly: []string{"siteConfig.appSettings", "siteConfig.connectionStrings"}, Spill: spillSiteConfig,
		Fill: func(w *Write) {
			if w.Body["kind"] == "app" && Text(w.Body, "properties.siteConfig.linuxFxVersion") != "" {
				w.Body["kind"] = "app,linux"
			}
		},
		Defaults: `{"kind":"app","properties":{"enabled":true,"usageState":"Normal","availabilityState":"Normal","clientCertMode":"Required",
			"keyVaultReferenceIdentity":"SystemAssigned","defaultHostName":"{name}.sites.example.com","outboundIpAddresses":"203.0.113.9","possibleOutboundIpAddresses":"203.0.113.9"}}`,
		Implied: map[string]string{
			"config/web": `{"properties":{"scmType":"None","numberOfWorkers":1,"managedPipelineMode":"Integrated","loadBalancing":"LeastRequests",
				"logsDirectorySizeLimit":35,"minTlsVersion":"1.2","scmMinTlsVersion":"1.2","netFrameworkVersion":"v4.0"}}`,
			"config/appsettings": noProperties, "config/connectionstrings": noProperties, "config/azurestorageaccounts": noProperties,
			"config/metadata": noProperties, "config/slotConfigNames": noProperties, "config/authsettingsV2": noProperties,
			"config/authsettings": `{"properties":{"enabled":false}}`,
			"config/logs": `{"properties":{"applicationLogs":{"fileSystem":{"level":"Off"}},"httpLogs":{"fileSystem":{"enabled":false}},
				"failedRequestsTracing":{"enabled":false},"detailedErrorMessages":{"enabled":false}}}`,
			"config/publishingcredentials":           `{"properties":{"publishingUserName":"${name}","publishingPassword":"` + AccessKey + `"}}`,
			"basicPublishingCredentialsPolicies/ftp": allowed, "basicPublishingCredentialsPolicies/scm": allowed,
			"sourcecontrols/web": `{"properties":{"provisioningState":"Succeeded","isMercurial":false,"isManualIntegration":false,"deploymentRollbackEnabled":false}}`,
		},
	}
}

// spillSiteConfig splits the siteConfig that a site is sent into the settings where Azure keeps it.
func spillSiteConfig(site Object) map[string]Object {
	config, sent := deepCopy(Lookup(site, "properties.siteConfig")).(Object)
	if !sent {
		return nil
	}
	children := map[string]Object{"config/web": {"properties": config}}
	if config["appSettings"] != nil {
		settings := Object{}
		for _, setting := range Items(config, "appSettings") {
			settings[Text(setting, "name")] = setting["value"]
		}
		children["config/appsettings"] = Object{"properties": settings}
	}
	delete(config, "appSettings")
	delete(config, "connectionStrings")
	return children
}

func fillSiteSetting(w *Write) {
	switch strings.ToLower(w.Name) {
	case "web":
		// A PUT of this one changes only what it names.
		fillIn(w.Body, w.Old)
	case "backup":
		fillIn(w.Body, literal(`{"properties":{"backupSchedule":{"startTime":"2026-01-01T00:00:00"}}}`))
	}
}

func hideSiteSecrets(r *Resource, body Object) {
	if !slices.Contains([]string{"web", "logs", "slotconfignames", "authsettingsv2"}, strings.ToLower(parseID(r.ID).name)) {
		body["properties"] = Object{}
	}
}
