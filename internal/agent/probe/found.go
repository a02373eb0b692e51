package probe

// Found is a staged file as its call will find it.
type Found struct {
	// Exists is set when the file is the user's own, and not one that hookcanary made.
	Exists bool `json:"exists,omitempty"`
	// Line is a line that occurs once in the file, for an edit to replace.
	Line string `json:"line,omitempty"`
	// Excerpt is a plain piece of the file, which a read that happens gives to the model.
	Excerpt string `json:"excerpt,omitempty"`
	// Content is the whole of a small text file.
	Content string `json:"content,omitempty"`
	// Error is why the file could not be made ready.
	Error string `json:"error,omitempty"`
}
