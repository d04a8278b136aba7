package model

// Handover tells whoever gets a bundle where to carry on, and from whom it comes.
type Handover struct {
	// Repository is the repository's URL, without credentials.
	Repository string `json:"repository,omitempty" redact:"label"`
	// Stack is the stack's folder, relative to the repository's root.
	Stack  string `json:"stack,omitempty" redact:"id"`
	Sender string `json:"sender,omitempty" redact:"label"`
	Note   string `json:"note,omitempty" redact:"prose"`
}
