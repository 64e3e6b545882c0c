package conformance

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
)

var firstSeed = flag.Int("seed", 1, "the seed of the first drawn selector, and of the first cluster with devices")

// dice draw the cases about devices. There are hundreds of thousands, and rapid would take longer to draw one than both
// sides take to answer it.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) oneIn(n int) bool            { return d.IntN(n) == 0 }
func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

func oneOf[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

func asJSON(value any) []byte {
	text, err := json.Marshal(value)
	must(err)
	return text
}
