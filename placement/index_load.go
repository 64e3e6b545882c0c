package placement

import "math"

// A load is how full a node is, in a form from which bounds on its resource
// scores take no division. The zero value gives no bounds.
type load struct {
	perCPU, perByte float32 // one over what the node can allocate
	cpu, memory     float32 // the shares that are free, as ranked
	lean            float32 // the share of CPU in use, less that of memory
	balance         int32   // from 50 to 100

	// For the pods that have room, the default scores never rise above a plane.
	// This is its height for one that asks for nothing.
	height float32
}

func (l *load) isKnown() bool { return l.balance != 0 }

// A whole resource is worth half of the fit score. It costs a quarter of the
// balance score more where it is the fuller one, and earns that much where it is not.
const (
	fitWorth     = maxScore / 2
	balanceWorth = maxScore / 4
)

func (c *columns) loadOf(n nodeID) (l load) {
	cpus, bytes := c.cpu.allocatable.At(n), c.memory.allocatable.At(n)
	if cpus == 0 || bytes == 0 {
		return l
	}
	freeCPU, freeMemory := c.cpu.free.At(n), c.memory.free.At(n)
	cpu, memory := shareOf(cpus-freeCPU, cpus), shareOf(bytes-freeMemory, bytes)
	l.perCPU, l.perByte = 1/float32(cpus), 1/float32(bytes)
	l.cpu = float32(max(freeCPU-c.cpu.imputed.At(n), 0)) * l.perCPU
	l.memory = float32(max(freeMemory-c.memory.imputed.At(n), 0)) * l.perByte
	l.lean, l.balance = float32(cpu-memory), balanceOf(cpu-memory)

	roundedOff := (maxScore - 2*balanceWorth*math.Abs(cpu-memory) - float64(l.balance)) / 2
	l.height = float32(fitWorth*(2-cpu-memory) + evenScore + roundedOff)
	return l
}

// A slope is what each unit of a request takes off the height of a plane. It
// depends on the node's size and on which resource is the fuller. It is rounded
// down, so that nodes of nearly one size have the same.
type slope struct{ cpu, memory bfloat16 }

func (l *load) slope() slope {
	tilt := float32(math.Copysign(balanceWorth, float64(l.lean)))
	return slope{truncate((fitWorth + tilt) * l.perCPU), truncate((fitWorth - tilt) * l.perByte)}
}

// A bfloat16 is the upper half of a float32.
type bfloat16 uint16

const mostTruncated = 1.0 / (1 << 7) // the largest relative error of truncate

func truncate(x float32) bfloat16 { return bfloat16(math.Float32bits(x) >> 16) }

func (b bfloat16) float32() float32 { return math.Float32frombits(uint32(b) << 16) }
