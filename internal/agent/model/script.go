package model

import (
	"slices"
	"strings"
)

// Script is what the scripted model does. Threads[0] is the main conversation, and the others are sub-agents'.
type Script struct {
	Threads []Thread `json:"threads"`
}

// Thread is one conversation.
type Thread struct {
	// Token is a unique text in the thread's first message, by which its requests are recognised.
	Token string `json:"token"`
	// SpawnedBy is the nonce of the step that starts this sub-agent.
	SpawnedBy string `json:"spawnedBy,omitempty"`
	// Turns are issued in order, each once the one before has its results.
	Turns [][]Step `json:"turns"`
	// Rounds is how often the model tries to end this thread before it gives up. A stop hook can make the CLI send it back to work
	// each time. If Rounds is 0, the model does not wait to see whether that happens.
	Rounds int `json:"rounds,omitempty"`
}

// Step is one tool call that the model makes.
type Step struct {
	// Nonce is a unique text that identifies the step. It is in the call's ID and, for a probe, in the arguments too.
	Nonce string `json:"nonce"`
	// Forms are the call's alternatives, since a tool's name and arguments differ between the CLI's versions. Their IDs are left
	// empty.
	Forms []Call `json:"forms"`
	// Capture fills in the call's Placeholder from the result of an earlier call.
	Capture *Capture `json:"takes,omitempty"`
	// Compacts asks the CLI to compact the conversation after this call.
	Compacts *Compaction `json:"compacts,omitempty"`
	// Restart is set for a step that makes no call. The model ends the session there, and the CLI is started again.
	Restart *Restart `json:"restart,omitempty"`
}

// Placeholder marks where a Capture's text goes in a call's arguments. It is a number, so it is valid JSON both inside a string
// and alone.
const Placeholder = "9090909090"

// Capture extracts a value, such as a shell's session ID, from the result of the step whose nonce is From. The value is the first
// group of Pattern.
type Capture struct {
	From    string `json:"from"`
	Pattern string `json:"pattern"`
}

// Compaction makes the CLI compact its conversation: the model reports that it has grown to Tokens. The CLI then asks for a
// summary, in a request that has no tools or that matches the pattern Request.
type Compaction struct {
	Tokens  int    `json:"tokens"`
	Request string `json:"request,omitempty"`
}

// Restart is a further start of the CLI, with this prompt. It opens a new session, unless Resume is set.
type Restart struct {
	Prompt string `json:"prompt"`
	Resume bool   `json:"resume,omitempty"`
}

// call returns the first form whose tool the CLI advertises. If there is none, it returns the first form, since some CLIs accept
// tools that they do not advertise.
func (s Step) call(advertised []string) Call {
	i := slices.IndexFunc(s.Forms, func(c Call) bool {
		return slices.Contains(advertised, strings.TrimPrefix(c.Namespace+"."+c.Name, "."))
	})
	call := s.Forms[max(i, 0)]
	call.ID = CallID(s.Nonce)
	return call
}

// CallID is the ID of a step's call. It has letters and digits only, since some CLIs strip anything else.
func CallID(nonce string) string { return "call" + nonce }

// thread finds a request's thread, or returns -1 for a side request such as a title or a summary.
func (s Script) thread(r request) int {
	if len(r.tools) == 0 {
		return -1
	}
	// A sub-agent can inherit its parent's first message, so the main thread is tried last.
	for _, text := range []string{r.opening, r.later} {
		for i, thread := range slices.Backward(s.Threads) {
			if strings.Contains(text, thread.Token) {
				return i
			}
		}
	}
	return -1
}
