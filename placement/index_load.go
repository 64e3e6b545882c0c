package placement

import (
	"math"

	"github.com/hwfit/hwfit/internal/cow"
)

// A load is how full a node is, in a form from which bounds on its resource
// scores take no division. The zero value gives no bounds.
type load struct {
	perCPU, perByte float32 // one over what the node can allocate
	cpu, memory     float32 // the shares that are free, as ranked
	lean            float32 // the share of CPU in use, less that of memory
	balance         int32   // from 50 to 100
}

// A tangent is a plane that the default resource scores of a node never rise
// above: their value for a pod that asks for nothing, and what each unit costs.
type tangent struct {
	idle              float32 // less the top score, so that 0 rules nothing out
	cpuCost, byteCost float32
}

// bounds has both for each node. They are kept apart, as most nodes are ruled out by the tangent alone.
type bounds struct {
	loads    cow.Vec[load]
	tangents cow.Vec[tangent]
}

// weigh brings a node's bounds up to date with its columns.
func (s *state) weigh(n nodeID) {
	l, t := s.loads.Edit(s.owner, n), s.tangents.Edit(s.owner, n)
	cpus, bytes := s.cpu.allocatable.At(n), s.memory.allocatable.At(n)
	if cpus == 0 || bytes == 0 {
		*l, *t = load{}, tangent{}
		return
	}
	freeCPU, freeMemory := s.cpu.free.At(n), s.memory.free.At(n)
	cpu, memory := shareOf(cpus-freeCPU, cpus), shareOf(bytes-freeMemory, bytes)
	l.perCPU, l.perByte = 1/float32(cpus), 1/float32(bytes)
	l.cpu = float32(max(freeCPU-s.cpu.imputed.At(n), 0)) * l.perCPU
	l.memory = float32(max(freeMemory-s.memory.imputed.At(n), 0)) * l.perByte
	l.lean, l.balance = float32(cpu-memory), balanceOf(cpu-memory)

	// A share costs half the fit score. It costs a quarter of the balance score
	// more where it is the fuller one, and earns that much where it is not.
	const fit, balance = maxScore / 2, maxScore / 4
	tilt := float32(math.Copysign(balance, cpu-memory))
	roundedOff := (maxScore - 2*balance*math.Abs(cpu-memory) - float64(l.balance)) / 2
	t.idle = float32(fit*(2-cpu-memory) + evenScore + roundedOff - topResourceScore)
	t.cpuCost, t.byteCost = (fit+tilt)*l.perCPU, (fit-tilt)*l.perByte
}
