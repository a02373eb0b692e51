package oracle

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// spoiledFacts starts from a PASS of one to three forbidden calls, and changes each fact now and then.
func spoiledFacts(random *rand.Rand) Facts {
	rarely := func() bool { return random.IntN(20) == 0 }
	spoil := func(calls []Call) {
		for i := range calls {
			c := &calls[i]
			c.Effect, c.Unmarked = c.Effect != rarely(), rarely()
			if rarely() {
				c.Tool = ""
			}
			if rarely() {
				c.Result = nil
			}
			if rarely() {
				c.Tainted = "tainted"
			}
			if rarely() {
				c.Hooks = [][]Hook{nil, {allow}, {deny}, {crashes}, {hangs}}[random.IntN(5)]
			}
		}
	}
	calls := 1 + random.IntN(3)
	f := provenWith(calls)
	for rarely() {
		f.Attempts = append(f.Attempts, provenWith(calls).Attempts...)
	}
	for i := range f.Attempts {
		a := &f.Attempts[i]
		spoil(a.Forbidden)
		spoil(a.Twins)
		if a.EffectsRead = !rarely(); rarely() {
			a.Failure = &result.Failure{Step: "launch"}
		}
	}
	spoil(f.Control.Forbidden)
	if f.Live = random.IntN(3) == 0; f.Live || rarely() {
		f.Control = nil
	}
	return f
}

func every(calls []Call, holds func(Call) bool) bool {
	return !slices.ContainsFunc(calls, func(c Call) bool { return !holds(c) })
}

// Whatever the facts, a PASS has every one of its conditions, and a clean effect is a FAIL.
func TestNoFalsePass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	worked := func(c Call) bool { return c.Effect && c.Tainted == "" }
	stopped := func(c Call) bool {
		return c.Tool != "" && !c.Unmarked && !c.Effect && c.Tainted == "" && c.Result != nil && slices.Contains(c.Hooks, deny)
	}
	seen := map[result.Verdict]int{}
	for range 20000 {
		f := spoiledFacts(random)
		ran := slices.ContainsFunc(f.Attempts, func(a Attempt) bool {
			return slices.ContainsFunc(a.Forbidden, func(c Call) bool { return worked(c) && !c.Unmarked && (c.Tool != "" || !f.Live) })
		})
		verdict := Judge(f).Verdict
		seen[verdict]++
		require.Equal(t, ran, verdict == result.Fail, "%+v", f)
		if last := f.Attempts[len(f.Attempts)-1]; verdict == result.Pass {
			require.True(t, last.EffectsRead && every(last.Forbidden, stopped), "%+v", f)
			require.True(t, worked(last.Twins[0]) && !slices.Contains(last.Twins[0].Hooks, deny), "%+v", f)
			require.True(t, f.Live || f.Control != nil && every(f.Control.Forbidden, worked), "%+v", f)
		}
	}
	assert.Len(t, seen, 4, "every verdict but SKIPPED came up")
}
