package launch_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate/internal/launch"
)

func TestRead(t *testing.T) {
	const nothing, gpus = "", 2
	script := func(text string) string { return fmt.Sprintf("command: [bash, -lc]\nargs: [%q]\n", text) }
	const literal = "env: [{name: TP, value: '4'}]"
	const hidden = "env: [{name: TP, valueFrom: {configMapKeyRef: {name: a, key: b}}}]"
	for container, want := range map[string]string{
		"command: [vllm, serve, m, -tp, '2', --pipeline_parallel_size=2, -dp, '2']":          "vLLM 8",
		"command: [vllm, serve, m, -tp, '8', --tensor-parallel-size=2]":                      "vLLM 2",
		"command: [vllm, serve, m, -tp=2, -dp=8, -dpl=2]":                                    "vLLM 4",
		"command: [vllm, serve, m, -tp=2, -dp=8, -dpl=0]":                                    "vLLM 0",
		"command: [vllm, serve, m, -tp=2, -dp=8, --data-parallel-rank=1]":                    "vLLM 2",
		"command: [vllm, serve, m, -tp=4, --distributed-executor-backend, ray]":              "vLLM 4 spread",
		"command: [vllm, serve, m, -tp=4, --nnodes=2]":                                       "vLLM 4 spread",
		"command: [python3, -m, vllm.entrypoints.openai.api_server, -tp, $(TP)]\n" + literal: "vLLM 4",
		"command: [python3, -m, vllm.entrypoints.openai.api_server, -tp, $(TP)]\n" + hidden:  nothing,
		"image: vllm/vllm-openai\nargs: [--model, m, --tensor-parallel-size, '4']":           "vLLM 4",
		"image: vllm/vllm-openai\ncommand: [sleep, '1']":                                     nothing,
		"image: other\nargs: [--tensor-parallel-size, '4']":                                  nothing,
		"command: [vllm, bench, m, -tp=4]":                                                   nothing,

		script("# -tp 8\ncd /a && exec vllm serve $M \\\n  -tp \"$TP\" | tee log") + literal: "vLLM 4",
		script("vllm serve m -tp ${TP:-8}") + literal:                                        "vLLM 4",
		script("ray start --head; vllm serve m -tp 4"):                                       "vLLM 4 spread",
		script("echo vllm serve m -tp 8; vllm serve m -tp 4"):                                "vLLM 4",
		script("TP=1; vllm serve m -tp $TP") + literal:                                       nothing,
		script("vllm serve m -tp ${TP:-8}"):                                                  nothing,
		script("vllm serve m -tp $((TP * 2))") + literal:                                     nothing,
		script("vllm serve m -tp $(nvidia-smi -L | wc -l)"):                                  nothing,
		script("vllm serve m -tp 4 $MORE"):                                                   nothing,
		script("if true; then vllm serve m -tp 4; fi"):                                       nothing,
		script("vllm serve a -tp 4 & vllm serve b -tp 4"):                                    nothing,
		script("vllm serve 'm -tp 4"):                                                        nothing,

		"command: [python, -m, sglang.launch_server, --tp, '4', --dp, '2']":                  "SGLang 8",
		"command: [python, -m, sglang.launch_server, --tp=4, --dp=2, --enable-dp-attention]": "SGLang 4",
		"command: [python, -m, sglang.launch_server, --tp-size=16, --nnodes=2]":              "SGLang 8",

		"image: text-generation-inference":                                                         "TGI 2",
		"image: text-generation-inference\nargs: [--sharded, 'false']":                             "TGI 1",
		"image: text-generation-inference\nenv: [{name: NUM_SHARD, value: '4'}]":                   "TGI 4",
		"command: [text-generation-launcher, --num-shard=1]\nenv: [{name: NUM_SHARD, value: '4'}]": "TGI 1",

		"command: [torchrun, --nproc_per_node=gpu, train.py]": "torchrun 2 spread",
	} {
		var c corev1.Container
		if err := yaml.UnmarshalStrict([]byte(container), &c); err != nil {
			t.Fatal(err)
		}
		got := nothing
		if server, ok := launch.Read(&c, gpus); ok {
			got = fmt.Sprint(server.Name, " ", server.Ranks)
			if server.MaySpread {
				got += " spread"
			}
		}
		if got != want {
			t.Errorf("%s\ngives %q, want %q", container, got, want)
		}
	}
}
