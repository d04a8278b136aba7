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
	unlessZero := func(t *time.Time) {
		if !t.IsZero() {
			back(t)
		}
	}
	for _, b := range w.Blobs {
		back(&b.Created)
		back(&b.Modified)
		for i := range b.History {
			back(&b.History[i].At)
			back(&b.History[i].Modified)
		}
	}
	for _, s := range w.Secrets {
		unlessZero(&s.Deleted)
		for _, v := range s.Versions {
			back(&v.At)
		}
	}
	for _, o := range w.Directory {
		unlessZero(&o.Deleted)
		back(&o.Created.At)
	}
}
