package standin

import "time"

// directory is Entra ID, by object ID.
type directory map[string]*directoryObject

// directoryObject is an application, a service principal or a group.
type directoryObject struct {
	Collection string
	Body       Object
	Created    Stamp
	Deleted    time.Time
	// Lists holds its members, owners, federated credentials and app role assignments, by the name in their path.
	Lists map[string][]Object
}

// ageDataPlanes moves the times of blobs, vault objects and the directory into the past.
func (w *world) ageDataPlanes(back func(*time.Time)) {
	for _, b := range w.Blobs {
		back(&b.Modified)
	}
}
