package model

// Proof lists what must hold for the advice to be sound, and what shows that it does.
type Proof struct {
	// Complete is true where every obligation is closed.
	Complete    bool         `json:"complete"`
	Obligations []Obligation `json:"obligations"`
}

// Obligation is one thing that must hold. Its address is empty where it is about the whole run.
type Obligation struct {
	Slot
	// Name is stable, such as id_is_free. Claim says the same in a sentence.
	Name  string `json:"name" redact:"constant"`
	Claim string `json:"claim" redact:"prose"`
	// Ground names the kind of evidence that closes the obligation. It is empty while the obligation is open.
	Ground string `json:"ground,omitempty" redact:"constant"`
	// Evidence cites that evidence or, for an open obligation, says what is missing.
	Evidence string `json:"evidence" redact:"prose"`
	// NotChecked is true where the object could not be looked up, and the ground is only that the run never started it.
	NotChecked bool `json:"not_checked,omitempty"`
}
