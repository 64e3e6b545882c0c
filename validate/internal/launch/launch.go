// Package launch reads from a container's command how many ranks a model server
// starts, each of which needs a GPU. Where the command does not settle that, it says nothing.
package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Server is the model server that a container starts.
type Server struct {
	Name  string
	Ranks int64
	By    []string // the flags or variables that set Ranks above 1
	// MaySpread says that some of the ranks may run in other pods, or share a GPU.
	MaySpread bool
}

// An engine is one kind of server.
type engine struct {
	name    string
	program string         // its executable
	verb    string         // the subcommand that serves, if it has one
	module  *regexp.Regexp // which Python runs with -m
	image   string         // part of the name of an image whose entry point it is
	read    func(f flags, env environment, gpus int64) (p product, maySpread bool)
}

var engines = []engine{
	{"vLLM", "vllm", "serve", regexp.MustCompile(`^(vllm\.entrypoints\..*|dynamo\.vllm)$`), "vllm-openai", readVLLM},
	{"SGLang", "sglang", "serve", regexp.MustCompile(`^(sglang\.launch_server|dynamo\.sglang)$`), "", readSGLang},
	{"TGI", "text-generation-launcher", "", nil, "text-generation-inference", readTGI},
	{"torchrun", "torchrun", "", regexp.MustCompile(`^torch\.distributed\.(run|launch)$`), "", readTorchrun},
}

// Read returns the one server that a container with so many GPUs starts.
func Read(c *corev1.Container, gpus int64) (Server, bool) {
	commands := commandsOf(c)
	var servers []Server
	for _, cmd := range commands {
		for _, e := range engines {
			args, starts := e.arguments(cmd.words)
			if !starts && e.isEntryPointOf(c) {
				args, starts = cmd.words, true
			}
			if !starts {
				continue
			}
			f, isKnown := parseFlags(args)
			p, maySpread := e.read(f, cmd.env, gpus)
			if !isKnown || p.isUnknown || cmd.mayNotRun {
				return Server{}, false
			}
			servers = append(servers, Server{e.name, p.ranks, p.by, maySpread})
		}
	}
	if len(servers) != 1 {
		return Server{}, false
	}
	servers[0].MaySpread = servers[0].MaySpread || slices.ContainsFunc(commands, startsRay)
	return servers[0], true
}

func (e engine) isEntryPointOf(c *corev1.Container) bool {
	return len(c.Command) == 0 && e.image != "" && strings.Contains(c.Image, e.image)
}

// arguments returns those of the server, if some words start it, perhaps through exec, env or the like.
func (e engine) arguments(words []string) ([]string, bool) {
	if len(words) == 0 || slices.Contains([]string{"echo", "printf", "pip", "which"}, words[0]) {
		return nil, false
	}
	for i, word := range words {
		rest := words[i+1:]
		switch isProgram := path.Base(word) == e.program; {
		case isProgram && e.verb == "":
			return rest, true
		case len(rest) == 0:
		case isProgram && rest[0] == e.verb, word == "-m" && e.module != nil && e.module.MatchString(rest[0]):
			return rest[1:], true
		}
	}
	return nil, false
}

// startsRay also takes in a script that is named for it, as those that join several pods are.
func startsRay(cmd command) bool {
	isRay := func(word string) bool {
		name := path.Base(word)
		return name == "ray" || strings.HasSuffix(name, ".sh") && strings.Contains(name, "ray")
	}
	return slices.ContainsFunc(cmd.words, isRay)
}

func readVLLM(f flags, env environment, _ int64) (product, bool) {
	p := product{ranks: 1}
	p.times(f, "--tensor-parallel-size", "-tp")
	p.times(f, "--pipeline-parallel-size", "-pp")
	p.times(f, "--prefill-context-parallel-size", "-pcp")
	switch {
	case f.has("--data-parallel-size-local", "-dpl"):
		p.times(f, "--data-parallel-size-local", "-dpl")
	case !f.has("--data-parallel-rank", "-dpn", "--data-parallel-external-lb"):
		p.times(f, "--data-parallel-size", "-dp")
	}
	_, joinsRay := env["RAY_ADDRESS"]
	otherBackend := f.mayDiffer("--distributed-executor-backend", "mp", "uni") ||
		f.mayDiffer("--data-parallel-backend", "mp") || f.mayDiffer("-dpb", "mp")
	// A config file may hold any of these.
	return p, joinsRay || otherBackend || f.mayDiffer("--nnodes", "1") || f.has("--config")
}

func readSGLang(f flags, _ environment, _ int64) (product, bool) {
	p := product{ranks: 1}
	p.times(f, "--tp-size", "--tensor-parallel-size", "--tp")
	p.times(f, "--pp-size", "--pipeline-parallel-size", "--pp")
	if !f.has("--enable-dp-attention") { // with which those ranks are among the tensor's
		p.times(f, "--dp-size", "--data-parallel-size", "--dp")
	}
	nodes := product{ranks: 1}
	nodes.times(f, "--nnodes")
	p.ranks /= max(nodes.ranks, 1)
	p.isUnknown = p.isUnknown || nodes.isUnknown
	return p, f.has("--config")
}

// readTGI takes every GPU, unless it is told otherwise.
func readTGI(f flags, env environment, gpus int64) (product, bool) {
	for _, name := range []string{"NUM_SHARD", "SHARDED"} {
		if value, ok := env[name]; ok {
			f = slices.Insert(f, 0, flag{name, value}) // a flag wins, as it comes later
		}
	}
	p := product{ranks: 1}
	switch sharded, _ := f.last("--sharded", "SHARDED"); {
	case sharded.value == "false":
	case f.has("--num-shard", "NUM_SHARD"):
		p.times(f, "--num-shard", "NUM_SHARD")
	case sharded.value == "true" && gpus < 2:
		p = product{ranks: 2, by: []string{sharded.name}}
	default:
		p = product{ranks: gpus, isUnknown: strings.Contains(sharded.value, unknown)}
	}
	return p, false
}

func readTorchrun(f flags, _ environment, gpus int64) (product, bool) {
	p := product{ranks: 1}
	if processes, _ := f.last("--nproc-per-node"); processes.value == "gpu" || processes.value == "auto" {
		p.ranks = gpus
	} else {
		p.times(f, "--nproc-per-node")
	}
	return p, true // the script decides which GPU a process takes
}
