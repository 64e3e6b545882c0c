kinds:
- group: example.com
  kind: Fleet
  pods:
  - {template: "spec.roles[].template", count: "spec.roles[].size", main: engine}
  - {name: gateway, spec: spec.gateway, count: spec.gateway.replicas, auxiliary: true}
- group: example.com
  kind: Graph
  suspend: spec.paused
  pods:
  - fields: spec.nodes.*
    resources: spec.nodes.*.size
    when: spec.nodes.*.enabled
    helpers: [router]
    factors:
    - {paths: [spec.copies, "metadata.annotations[example.com/copies]"], default: 0}
    - {paths: [spec.nodes.*.hosts], least: 1, whole: true}
  - {name: cache, resources: resources}
  - {name: agent, caveat: the operator sizes it, auxiliary: true}
cases:
- name: a list of templates and an inlined spec
  object: &fleet
    apiVersion: example.com/v1
    kind: Fleet
    spec:
      roles:
      - {name: decode, size: 3, template: &pod {spec: {containers: [{name: a}, {name: engine}]}}}
      - {template: *pod}
      gateway: {replicas: 2, containers: [{name: a}]}
  want: |
    3 decode [] spec.roles[name=decode].template.spec.containers[name=engine].resources
    1 1 [] spec.roles[1].template.spec.containers[name=engine].resources
    2 gateway auxiliary [] spec.gateway.containers[name=a].resources
- name: no template is not a pass
  object: {<<: *fleet, spec: {}}
  want: |
    caveat spec
- name: wrong types
  object: {<<: *fleet, spec: {roles: [{size: "3", template: *pod}], gateway: []}}
  want: |
    invalid spec.roles[0].size
    invalid spec.gateway
- name: a wrong type on the way
  object: {<<: *fleet, spec: 7}
  want: |
    invalid spec
- name: loose fields in a map, with factors
  object:
    apiVersion: example.com/v1
    kind: Graph
    metadata: {annotations: {example.com/copies: "2"}}
    resources: {requests: {memory: 1Gi}}
    spec:
      paused: true
      nodes:
        Worker: {enabled: true, hosts: 3, size: {limits: {nvidia.com/gpu: 8}}, nodeSelector: {a: b}, image: {}}
        edge-router: {enabled: true, hosts: 0}
        spare: {size: {}}
  want: |
    2 edge-router auxiliary [] spec.nodes.edge-router.size
    6 worker [a:b nvidia.com/gpu=8] spec.nodes.Worker.size
    1 cache [memory=1Gi] resources
    1 agent auxiliary [] containers[name=main].resources
    groups 2 [{1 3}]
    suspended
    caveat spec
