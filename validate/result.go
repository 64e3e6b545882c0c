package validate

// Severity is how much a finding matters.
type Severity string

// The severities of a rule.
const (
	Error   Severity = "error"   // the object is refused, or its pods do not run
	Warning Severity = "warning" // a trap that still runs, or something not evaluated
	Off     Severity = "off"     // turns a rule off in [Options.Severities]; no finding has it
)

// A Finding says where a fault is, what it is, and what to change.
//
// Message and Fix may have several lines: the first is a sentence that stands
// alone, and the rest are evidence or YAML, indented relative to it. They quote
// the input, so escape them for a terminal. Their wording may change between
// releases; programs should match on Rule and Path.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`             // from 1; 0 if not known
	Column   int      `json:"column"`           // from 1; 0 if not known
	Source   string   `json:"source,omitempty"` // see [Document.Source]
	Object   string   `json:"object"`           // Kind/namespace/name, or Kind/name without a namespace
	Path     string   `json:"path"`             // such as spec.containers[0].resources.limits[nvidia.com/gpu]
	Message  string   `json:"message"`
	Fix      string   `json:"fix"` // empty if none is known
}

// A Verdict says whether the pods of one pod set run.
type Verdict string

// The verdicts of a pod set.
const (
	Fits    Verdict = "fits"     // every pod is placed
	ScaleUp Verdict = "scale-up" // every pod is placed once an autoscaler has added nodes
	Queued  Verdict = "queued"   // the pods wait for quota in a Kueue queue, or a Job's start as others finish
	Busy    Verdict = "busy"     // the pods would fit if other pods left, or nodes came back into service
	Never   Verdict = "never"    // the pods are refused, or do not fit even beside the DaemonSets' pods alone
	Unknown Verdict = "unknown"  // something not evaluated could change the answer
)

// A Placement says where the pods of one pod set go.
type Placement struct {
	Object       string         `json:"object"`
	PodSet       string         `json:"podSet"`
	Verdict      Verdict        `json:"verdict"`
	Wanted       int            `json:"wanted"`
	Placed       int            `json:"placed"`
	Nodes        map[string]int `json:"nodes"`              // pods by node name
	Zones        map[string]int `json:"zones,omitempty"`    // pods by zone, on the nodes that name one
	NewNodes     []NewNodes     `json:"newNodes,omitempty"` // those among Nodes that are yet to be started
	NotEvaluated []string       `json:"notEvaluated"`

	// ClusterQueue is the Kueue queue that decides on the pods, and Flavors counts the
	// pods that each flavor gives quota to. Pods that wait count for those that they will get.
	ClusterQueue string         `json:"clusterQueue,omitempty"`
	Flavors      map[string]int `json:"flavors,omitempty"`
	// Pending names the cluster's pods that are left without a node. Only [Checker.Why] gives it.
	Pending []string `json:"pending,omitempty"`
}

// Coverage counts what a check looked at, so that a check against too little
// cannot pass for a full one.
type Coverage struct {
	Objects   int `json:"objects"`         // checked; one given twice counts once
	Workloads int `json:"workloads"`       // those of the objects that make pods
	Nodes     int `json:"nodes"`           // with none and no pool, nothing was placed
	Pools     int `json:"pools,omitempty"` // in which an autoscaler may start nodes
	Pods      int `json:"pods"`            // running in the cluster
	Profiles  int `json:"profiles"`
	Ignored   int `json:"ignored"` // findings dropped by an option or an annotation
}

// A Result holds the outcome of a check, in the order of the objects. Findings
// about the cluster itself come last.
type Result struct {
	Findings   []Finding   `json:"findings"`
	Placements []Placement `json:"placements"`
	Coverage   Coverage    `json:"coverage"`
}

// Count returns the number of findings of a severity.
func (r Result) Count(s Severity) int {
	n := 0
	for i := range r.Findings {
		if r.Findings[i].Severity == s {
			n++
		}
	}
	return n
}
