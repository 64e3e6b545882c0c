package workload_test

import "testing"

func TestMainContainerIsNoSidecar(t *testing.T) {
	const gpu, nic = `resources: {limits: {amd.com/gpu: 1}}`, `resources: {limits: {rdma/hca: 1}}`
	for containers, want := range map[string]int{
		`{name: fluent-bit}, {name: vllm}`:                      1,
		`{name: log-shipper}, {name: catalog}`:                  1,
		`{name: transformer-container}, {name: model}`:          1,
		`{name: net, ` + nic + `}, {name: server, ` + gpu + `}`: 1,
		`{name: web}, {name: server, ` + nic + `}`:              1,
		`{name: dcgm-exporter, ` + gpu + `}, {name: server}`:    1,
		`{name: helper}, {name: my-router}`:                     1,
		`{name: server}, {name: other}`:                         0,
		`{name: nginx}, {name: oauth-proxy}`:                    0,
	} {
		w := mustRead(t, `{apiVersion: v1, kind: Pod, metadata: {name: my-router},
			spec: {containers: [`+containers+`]}}`)
		expect(t, containers, w.PodSets[0].Main, want)
	}
}
