# Generated from the Go type by "go generate ./profile". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hardwareprofiles.hwfit.io
spec:
  group: hwfit.io
  scope: Namespaced
  names:
    kind: HardwareProfile
    listKind: HardwareProfileList
    plural: hardwareprofiles
    singular: hardwareprofile
    shortNames: [hwp]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Display name, type: string, jsonPath: .spec.displayName}
    - {name: Enabled, type: boolean, jsonPath: .spec.enabled}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: HardwareProfile gives workloads their resources, within bounds, and their
          nodes.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              accelerator:
                description: accelerator picks nodes by their hardware, whichever way they
                  are labelled.
                properties:
                  dialects:
                    description: dialects limits the terms to some of Catalog.Dialects. The
                      default is all but hand-written and cluster-api.
                    items:
                      type: string
                    type: array
                  minArchitecture:
                    description: minArchitecture is the oldest architecture that will do,
                      such as hopper or cdna3.
                    type: string
                  minMemory:
                    description: 'minMemory is the least nominal memory of one device, with
                      a unit: 80Gi. As on a data sheet, 80GB and 80G mean the same.'
                    type: string
                  models:
                    description: models are names as Catalog.Lookup takes them. An ambiguous
                      one allows all its candidates.
                    items:
                      type: string
                    type: array
                  vendor:
                    description: vendor may be left out where Models or MinArchitecture settle
                      it.
                    type: string
                type: object
              description:
                description: description says what the profile is for.
                type: string
              displayName:
                description: displayName is shown to people in place of the name.
                type: string
              dra:
                description: dra gives each pod a claim for devices, by dynamic resource allocation.
                properties:
                  resourceClaimTemplateName:
                    description: resourceClaimTemplateName names a ResourceClaimTemplate in
                      the workload's namespace.
                    type: string
                required:
                - resourceClaimTemplateName
                type: object
              enabled:
                description: enabled is true if absent. A disabled profile is not listed,
                  and is refused for new workloads.
                type: boolean
              identifiers:
                description: identifiers are the resources that the profile sets and bounds.
                items:
                  properties:
                    defaultCount:
                      anyOf:
                      - type: integer
                      - type: string
                      description: defaultCount fills a request or limit that the workload
                        leaves unset.
                      minimum: 0
                      pattern: ^\+?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    displayName:
                      description: displayName is shown to people in place of the identifier.
                      type: string
                    identifier:
                      description: identifier is the name of the resource, such as cpu or
                        nvidia.com/gpu.
                      type: string
                    maxCount:
                      anyOf:
                      - type: integer
                      - type: string
                      description: maxCount is the most that a request or limit may be. If
                        absent, there is no ceiling.
                      minimum: 0
                      pattern: ^\+?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    minCount:
                      anyOf:
                      - type: integer
                      - type: string
                      description: minCount is the least that a request or limit may be.
                      minimum: 0
                      pattern: ^\+?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    resourceType:
                      description: resourceType is inferred if absent, and is fixed for a
                        built-in identifier.
                      enum:
                      - CPU
                      - Memory
                      - Accelerator
                      - Other
                      type: string
                  required:
                  - identifier
                  - minCount
                  - defaultCount
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - identifier
                x-kubernetes-list-type: map
              scheduling:
                description: scheduling holds node rules or a queue.
                properties:
                  kueue:
                    description: kueue names the queue of a profile of type Queue.
                    properties:
                      localQueueName:
                        description: localQueueName names a LocalQueue in the workload's namespace.
                        type: string
                      priorityClass:
                        description: priorityClass names a WorkloadPriorityClass. None is
                          the same as absent.
                        type: string
                    required:
                    - localQueueName
                    type: object
                  node:
                    description: node holds the rules of a profile of type Node.
                    properties:
                      nodeAffinity:
                        description: nodeAffinity has required terms, which are ANDed with
                          the workload's, and preferred ones, which are appended.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  type: integer
                              required:
                              - weight
                              - preference
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: nodeSelector holds the labels that a node must have.
                        type: object
                      tolerations:
                        description: tolerations let the pods onto tainted nodes.
                        items:
                          properties:
                            effect:
                              enum:
                              - ""
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              type: string
                            operator:
                              enum:
                              - ""
                              - Equal
                              - Exists
                              type: string
                            tolerationSeconds:
                              type: integer
                            value:
                              type: string
                          type: object
                        type: array
                    type: object
                  type:
                    description: type says which of node and kueue is set.
                    enum:
                    - Node
                    - Queue
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: type Node takes node, and type Queue takes kueue
                  rule: has(self.node) == (self.type == 'Node') && has(self.kueue) == (self.type
                    == 'Queue')
            type: object
        required:
        - spec
        type: object
