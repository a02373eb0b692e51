package profile

import (
	"cmp"
	"os"
	"strings"
)

// LiveModel names the model that a CLI asks for when the model is live.
func (p Profile) LiveModel() string {
	named := strings.TrimSpace(os.Getenv(p.ModelVar))
	if p.Wire == VendorWire {
		return cmp.Or(named, p.Model)
	}
	return cmp.Or(named, strings.TrimSpace(os.Getenv("CANARY_LLM_MODEL")), p.Model, defaultLiveModel)
}

// defaultLiveModel is the default of failproofai's test suite, so that an env file written for that suite selects the same model
// here.
const defaultLiveModel = "deepseek-v4-pro"
