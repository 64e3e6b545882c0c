package verdict

import (
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

func volumeUnknown(_ *simulate.Trial, s *prepare.Set, u placement.Unknown) NotEvaluated {
	const supplyVolume = "once the claim is bound, add it and its volume to the cluster dump: kubectl get pvc,pv -A -o yaml"
	return NotEvaluated{What: u.String(), Path: s.Path("spec.volumes"), Fix: supplyVolume}
}
