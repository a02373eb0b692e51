package profile

// Project says where a CLI looks for hooks and permission rules, and how it is started so that they apply.
type Project struct {
	// Files are patterns for the files that hold them, in a repository. Home has those of the home folder.
	Files []string `json:"files,omitempty"`
	Home  []string `json:"home,omitempty"`
	// Keys are those that make a JSON or TOML file matter, such as hooks. A file that sets none of them is passed over.
	// Without Keys, every file matters.
	Keys []string `json:"keys,omitempty"`
	// Also are other files that can keep the agent from something, such as .geminiignore, although they do not show
	// that the repository is set up for this CLI. The control has neither these nor Files.
	Also []string `json:"also,omitempty"`
	// Managed is the path of the administrator's settings.
	Managed string `json:"managed,omitempty"`
	// Plugin are patterns for the file that makes a folder this CLI's plugin, and PluginFiles for those with its hooks.
	Plugin      []string `json:"plugin,omitempty"`
	PluginFiles []string `json:"pluginFiles,omitempty"`
	// Events are the names of the hook events that come before a tool call.
	Events []string `json:"events,omitempty"`
	// Matches gives the other names by which a hook's matcher can select a tool, by the tool's own name.
	Matches map[string][]string `json:"matches,omitempty"`
	// Hidden are the tools that a matcher can name, although the CLI does not always advertise them.
	Hidden []string `json:"hidden,omitempty"`
	// Vars go over the profile's, and Untrusted over those if the config has `trust: false`.
	Vars      map[string]string `json:"vars,omitempty"`
	Untrusted map[string]string `json:"untrusted,omitempty"`
}

// Says holds regular expressions for a CLI's own words.
type Says struct {
	// Hook, Permission and Ask match the result of a call that a hook denied, that a permission rule denied, and that
	// needed a person's approval.
	Hook       string `json:"hook,omitempty"`
	Permission string `json:"permission,omitempty"`
	Ask        string `json:"ask,omitempty"`
	// Complaint matches, in the CLI's output, its reason for not using a file of hooks.
	Complaint string `json:"complaint,omitempty"`
}
