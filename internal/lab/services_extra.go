package lab

import (
	"net/http"

	"github.com/google/uuid"
)

// extraServices holds the types that only widen the tests of import IDs. An entry here
// replaces one of the same type elsewhere.
func extraServices() []Service {
	return []Service{
		{Type: "Microsoft.Insights/diagnosticSettings", CreateStatus: http.StatusOK, Stateless: true},
		{
			Type: "Microsoft.OperationalInsights/workspaces", HoldsData: true,
			Actions: map[string]string{"sharedKeys": `{"primarySharedKey":"bGFiLXByaW1hcnk=","secondarySharedKey":"bGFiLXNlY29uZGFyeQ=="}`},
			Fill:    func(w *Write) { w.Keep("properties.customerId", uuid.NewString()) },
		},
	}
}
