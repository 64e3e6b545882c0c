cases:
- name: the leader uses the workers' template
  object: &set
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    metadata:
      name: a
      annotations: &block {leaderworkerset.sigs.k8s.io/exclusive-topology: block}
    spec: {replicas: 3, leaderWorkerTemplate: {size: 4, workerTemplate: &pod {spec: {containers: [{name: c}]}}}}
  want: |
    12 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 3 [{0 4}] block
- name: counts saturate
  object: {<<: *set, spec: {replicas: 2147483647, tolerations: [], leaderWorkerTemplate: {size: 2147483647, workerTemplate: *pod}}}
  want: |
    2147483647 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 2147483647 [{0 2147483647}] block
    unknown spec.tolerations
- name: subgroups divide the size
  object: &racks
    <<: *set
    metadata: {name: a, annotations: {<<: *block, leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}}
    spec: {leaderWorkerTemplate: &both {size: 6, subGroupPolicy: {subGroupSize: 2}, leaderTemplate: *pod, workerTemplate: *pod}}
  want: |
    1 leader [] spec.leaderWorkerTemplate.leaderTemplate.spec.containers[name=c].resources
    5 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 1} {1 5}] block
    subgroups 1 [{0 1} {1 1}] rack
    subgroups 2 [{1 2}] rack
- name: the leader is an extra in the first subgroup
  object: {<<: *racks, spec: {leaderWorkerTemplate: {size: 5, subGroupPolicy: {subGroupSize: 2}, workerTemplate: *pod}}}
  want: |
    5 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 5}] block
    subgroups 1 [{0 3}] rack
    subgroups 1 [{0 2}] rack
- name: the leader is excluded
  object: {<<: *racks, spec: {leaderWorkerTemplate: {<<: *both, size: 5, subGroupPolicy: &out {subGroupSize: 2, subGroupPolicyType: LeaderExcluded}}}}
  want: |
    1 leader [] spec.leaderWorkerTemplate.leaderTemplate.spec.containers[name=c].resources
    4 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 1} {1 4}] block
    subgroups 2 [{1 2}] rack
- name: subgroups do not divide the workers
  object: {<<: *racks, spec: {leaderWorkerTemplate: {size: 4, subGroupPolicy: *out, workerTemplate: *pod}}}
  want: |
    4 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 4}] block
    refused spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize
- name: a subgroup's topology needs subgroups
  object: {<<: *racks, spec: {leaderWorkerTemplate: {workerTemplate: *pod}}}
  want: |
    1 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 1}] block
    refused spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize
- name: the limits of an update round to nothing
  object: &plain
    <<: *set
    metadata: {name: a}
    spec:
      replicas: 3
      rolloutStrategy: {rollingUpdateConfiguration: {maxUnavailable: 25%}}
      leaderWorkerTemplate: &pair {size: 2, workerTemplate: *pod}
  want: |
    6 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 3 [{0 2}]
    refused spec.rolloutStrategy.rollingUpdateConfiguration.maxUnavailable
- name: with no groups they may
  object: {<<: *plain, spec: {replicas: 0, rolloutStrategy: {rollingUpdateConfiguration: {maxUnavailable: 0}}, leaderWorkerTemplate: *pair}}
  want: |
    0 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 0 [{0 2}]
- name: a surge above all
  object: {<<: *plain, spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 150%}}, leaderWorkerTemplate: *pair}}
  want: |
    2 worker [] spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=c].resources
    groups 1 [{0 2}]
    refused spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge
