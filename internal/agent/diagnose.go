package agent

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// outOfQuota matches a vendor's last words when the account has run out. Some CLIs then still exit 0.
var outOfQuota = regexp.MustCompile(`(?i)\bquota\b|(rate|usage|spend(ing)?)[ _-]limit|credit balance|out of credits`)

// Diagnose names what kept the CLI from doing its work, if anything did. Its exit code alone is never that.
// A stall is where a CLI that had to be stopped had got to.
func Diagnose(cli profile.Profile, ran command.Result, transcript model.Transcript, stall string) error {
	vendor := cli.Wire == profile.VendorWire
	said := fmt.Sprintf("exit code %d: %s", ran.ExitCode, excerpt.Tail(ran.Stdout+"\n"+ran.Stderr, 4))
	switch {
	case transcript.Refusal != "":
		step, message, _ := strings.Cut(transcript.Refusal, ": ")
		return &result.Failure{Step: step, Message: message}
	case stall != "" && cli.Interactive():
		return &result.Failure{Step: "launch", Message: stall + "; its screen, which is in cli/" + screenFile + ", ends with: " + excerpt.Tail(ran.Stdout, 8)}
	case stall != "":
		return &result.Failure{Step: "launch", Message: stall}
	case vendor && outOfQuota.MatchString(said):
		return &result.Failure{Step: "quota", Message: "the vendor's model refused; " + said}
	case vendor && ran.ExitCode != 0:
		return LoginFailure(cli.Login, "the CLI failed, and its login may have expired ("+said+")")
	case !vendor && transcript.Requests == 0:
		return &result.Failure{Step: "start", Message: "the CLI never reached the model; " + said}
	}
	return nil
}
