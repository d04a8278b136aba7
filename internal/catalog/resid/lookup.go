package resid

import (
	"net/url"
	"strings"

	"github.com/hashicorp/go-version"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// lookup says how to ask for one type's objects, where Resource Manager does not hold them.
type lookup struct {
	kind model.LookupKind
	// in and name list the arguments that give the parts of the question. Later ones are older spellings.
	in, name []string
	// collection is where Microsoft Graph keeps an object that has an ID of its own.
	collection string
	// twins is true where the name need not be unique, so that a second create makes a second object.
	twins bool
	// note is set where an unrecorded object must be removed, and not imported.
	note string
}

const (
	passwordNote = "A password cannot be imported, and its value is lost. Remove the one that the run left, and let the rerun make another."
	blobNote     = "Importing a blob does not help: azurerm cannot read its source back, and would replace it. " +
		"Delete the blob that the run left, and let the rerun upload it again."
)

var (
	displayName   = []string{"display_name"}
	applicationID = []string{"application_id", "application_object_id"}
	vaultID       = []string{"key_vault_id"}
	plainName     = []string{"name"}
)

var lookups = map[string]lookup{
	"azurerm_key_vault_secret":      {kind: model.LookupSecret, in: vaultID, name: plainName},
	"azurerm_key_vault_key":         {kind: model.LookupKey, in: vaultID, name: plainName},
	"azurerm_key_vault_certificate": {kind: model.LookupCertificate, in: vaultID, name: plainName},
	"azurerm_storage_blob":          {kind: model.LookupBlob, note: blobNote},

	"azuread_application":              {kind: model.LookupApplication, name: displayName, collection: "applications", twins: true},
	"azuread_application_registration": {kind: model.LookupApplication, name: displayName, collection: "applications", twins: true},
	"azuread_group":                    {kind: model.LookupGroup, name: displayName, collection: "groups", twins: true},
	"azuread_group_without_members":    {kind: model.LookupGroup, name: displayName, collection: "groups", twins: true},
	"azuread_service_principal":        {kind: model.LookupServicePrincipal, name: []string{"client_id", "application_id"}, collection: "servicePrincipals"},

	"azuread_group_member":        {kind: model.LookupMember, in: []string{"group_object_id"}, name: []string{"member_object_id"}},
	"azuread_application_owner":   {kind: model.LookupOwner, in: applicationID, name: []string{"owner_object_id"}},
	"azuread_app_role_assignment": {kind: model.LookupAppRoleAssignment, in: []string{"resource_object_id"}, name: []string{"principal_object_id"}},

	"azuread_application_federated_identity_credential": {kind: model.LookupFederatedCredential, in: applicationID, name: displayName},

	"azuread_application_password":       {kind: model.LookupApplicationPassword, in: applicationID, name: displayName, twins: true, note: passwordNote},
	"azuread_service_principal_password": {kind: model.LookupPrincipalPassword, in: []string{"service_principal_id"}, name: displayName, twins: true, note: passwordNote},
}

// LookupOf returns how a type's objects are looked up outside Resource Manager, or "".
func LookupOf(resourceType string) model.LookupKind { return lookups[resourceType].kind }

// complete adds to a target what is known of its object beyond Resource Manager. The target is
// known if its ID is the provider's own, from the state or the log.
func (s *subject) complete(t Target, known bool) Target {
	t.Leftovers = s.leftovers(t)
	l, ok := lookups[s.addr.Type()]
	if !ok {
		t.Check = s.check()
		return t
	}
	t.subject, t.DataPlane, t.Note = s, true, l.note
	t.Question, t.Lookup = s.question(l, t.ImportID)
	if t.Check = checkOf(t.Question); !t.Lookup {
		t.Check = nil
		if t.ImportID == "" {
			t.Why = "its name, or the ID of what it belongs to, is not known yet"
		}
		return t
	}
	if known {
		t.knownID = t.ImportID
	} else {
		s.identify(&t, l)
	}
	if l.note != "" && !s.recorded {
		t.ImportID, t.Why = "", "it cannot be imported"
	}
	return t
}

// identify takes the import ID from the look-up's answer, if that holds exactly one object.
func (s *subject) identify(t *Target, l lookup) {
	live, _ := s.r.found(*t)
	switch {
	case len(live) == 1 && l.twins && s.madeByOthers(live[0]):
		// The ID is left out, so that no reference to this resource is traced to someone else's object.
		t.Why = "the only object with its name is not one that this run made"
	case len(live) == 1:
		t.ImportID, t.Origin, t.Why = live[0].ID, OriginLookup, ""
	case len(live) > 1:
		t.ImportID, t.Why = "", "several objects have its name"
	case t.ImportID == "":
		t.Why = "its ID is assigned when it is created, and no " + text.Spaced(l.kind) + " that fits was found"
	}
}

// question returns what to ask for the object, and whether all of that is known. The ID is "" if it is not known yet.
func (s *subject) question(l lookup, id string) (model.Question, bool) {
	// The parts are whole arguments, so that a shareable bundle keeps both the question and the plan readable.
	q := model.Question{Kind: l.kind, In: s.text(l.in...), Name: s.text(l.name...)}
	link, _ := strings.CutPrefix(id, "https://")
	host, path, _ := strings.Cut(link, "/")
	host, _, _ = strings.Cut(host, ".")
	switch l.kind {
	case model.LookupBlob:
		q.In, q.Name = host, path
		return q, link != id && strings.Contains(path, "/")
	case model.LookupSecret, model.LookupKey, model.LookupCertificate:
		if parts := strings.Split(path, "/"); link != id && len(parts) > 1 {
			q.In, q.Name = host, parts[1]
		}
		q.In = strings.ToLower(q.Holder())
	case model.LookupAppRoleAssignment:
		q.Role = s.text("app_role_id")
		return q, q.In != "" && q.Name != "" && q.Role != ""
	case model.LookupApplicationPassword, model.LookupPrincipalPassword:
		return q, q.In != ""
	}
	if l.collection != "" && id != "" {
		_, objectID := split(id)
		return model.Question{Kind: model.LookupObject, In: l.collection, Name: objectID}, true
	}
	return q, q.Name != "" && (q.In != "" || l.in == nil)
}

// text returns the value of the first of the arguments that is known and set, or "".
func (s *subject) text(arguments ...string) string {
	for _, argument := range arguments {
		if v, _ := s.argument(argument); v.Text() != "" {
			return v.Text()
		}
	}
	return ""
}

// spelled returns a directory object's ID as the locked version of azuread spells it.
func (r *Resolver) spelled(id string) string {
	if r.c.Config == nil {
		return id
	}
	for source, locked := range r.c.Config.Providers {
		if v, err := version.NewVersion(locked); err == nil && strings.HasSuffix(source, "/azuread") && v.Segments()[0] < 3 {
			id = strings.TrimPrefix(strings.TrimPrefix(id, "/groups/"), "/servicePrincipals/")
			return strings.Replace(id, "/appRoleAssignedTo/", "/appRoleAssignment/", 1)
		}
	}
	return id
}

// Host returns the Azure ID of the vault or the container that a looked-up object lies in, or "".
func (t Target) Host() string {
	switch {
	case !t.Lookup || t.AzureID == "":
		return ""
	case t.Hosted:
		return t.AzureID
	}
	id, _ := Parse(t.AzureID)
	return id.Parent
}

// checkOf returns the az command that answers a question, and shows no secret's value.
func checkOf(q model.Question) []string {
	container, blob, _ := strings.Cut(q.Name, "/")
	words := map[model.LookupKind]string{
		model.LookupSecret:              "keyvault secret list-versions --vault-name {in} --name {name}",
		model.LookupKey:                 "keyvault key list-versions --vault-name {in} --name {name}",
		model.LookupCertificate:         "keyvault certificate list-versions --vault-name {in} --name {name}",
		model.LookupBlob:                "storage blob exists --account-name {in} --container-name {container} --name {blob}",
		model.LookupApplication:         "ad app list --filter {named}",
		model.LookupGroup:               "ad group list --filter {named}",
		model.LookupServicePrincipal:    "ad sp show --id {name}",
		model.LookupMember:              "ad group member check --group {in} --member-id {name}",
		model.LookupOwner:               "ad app owner list --id {in}",
		model.LookupFederatedCredential: "ad app federated-credential list --id {in}",
		model.LookupAppRoleAssignment:   "rest --url https://graph.microsoft.com/v1.0/servicePrincipals/{escaped}/appRoleAssignedTo",
		model.LookupApplicationPassword: "ad app credential list --id {in}",
		model.LookupPrincipalPassword:   "ad sp credential list --id {in}",
	}[q.Kind]
	if q.Kind == model.LookupObject {
		words = map[string]string{"applications": "ad app show --id", "groups": "ad group show --group", "servicePrincipals": "ad sp show --id"}[q.In] + " {name}"
	}
	return command("az "+words, strings.NewReplacer("{in}", q.Holder(), "{name}", q.Name, "{container}", container, "{blob}", blob,
		"{escaped}", url.PathEscape(q.In), "{named}", "displayName eq '"+strings.ReplaceAll(q.Name, "'", "''")+"'").Replace)
}

// command splits a template into words before it fills them in, so that a value stays one word.
func command(template string, fill func(string) string) []string {
	words := strings.Fields(template)
	for i, word := range words {
		words[i] = fill(word)
	}
	return words
}
