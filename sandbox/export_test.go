package sandbox

// These let the tests use images that are too small to build a sandbox on.
var (
	Pull        = (*Engine).pull
	StoredLogin = storedLogin
)

const LabelBase = labelBase
