# Written by `make generate`: edit its source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterwatchpolicies.watchpolicy.dev
  annotations:
    watchpolicy.dev/version: 0.1.0
spec:
  group: watchpolicy.dev
  scope: Cluster
  names:
    kind: ClusterWatchPolicy
    listKind: ClusterWatchPolicyList
    plural: clusterwatchpolicies
    singular: clusterwatchpolicy
    shortNames:
      - cwp
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Mode
          jsonPath: .spec.mode
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: integer
          name: Guarded
          jsonPath: .status.guarded
        - type: integer
          name: Partly
          jsonPath: .status.partlyGuarded
        - type: integer
          name: OutOfReach
          jsonPath: .status.outOfReach
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Message
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          description: Keeps a WatchPolicy for each controller that it selects, now and as they come.
          type: object
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: 'metadata.name: at most 63 characters'
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                namespaces:
                  type: array
                  items:
                    type: string
                    description: A namespace.
                    minLength: 1
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  description: Only controllers that run in these namespaces.
                  maxItems: 256
                  minItems: 1
                namespaceSelector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      description: Labels that must have these values.
                      maxProperties: 32
                      additionalProperties:
                        type: string
                        maxLength: 1024
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            description: The label.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          operator:
                            type: string
                            description: How to compare.
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            description: The values, for In and NotIn.
                            maxItems: 64
                        description: One requirement.
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                      description: Requirements that must all hold.
                      maxItems: 16
                  description: Only controllers in namespaces with these labels.
                selector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      description: Labels that must have these values.
                      maxProperties: 32
                      additionalProperties:
                        type: string
                        maxLength: 1024
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            description: The label.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          operator:
                            type: string
                            description: How to compare.
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            description: The values, for In and NotIn.
                            maxItems: 64
                        description: One requirement.
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                      description: Requirements that must all hold.
                      maxItems: 16
                  description: Only controllers whose workload has these labels.
                profiles:
                  type: array
                  items:
                    type: string
                    description: A profile.
                    minLength: 1
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  description: Only controllers with one of these profiles.
                  maxItems: 64
                  minItems: 1
                priority:
                  type: integer
                  description: Of several that select a controller, the highest wins; then one that narrows its selection; then the first by name.
                  minimum: -1000
                  maximum: 1000
                  default: 0
                mode:
                  type: string
                  description: The mode of each policy.
                  enum:
                    - Enforce
                    - Observe
                  default: Observe
                suspend:
                  type: boolean
                  description: Suspend each policy.
                  default: false
                limits:
                  type: object
                  properties:
                    timeouts:
                      type: object
                      properties:
                        watch:
                          type: string
                          description: Longest that a dead watch may last. Met by a setting of the controller, or else by a probe in each quiet period.
                          minLength: 1
                          maxLength: 48
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1s')
                              message: must be a duration of at least 1s, such as 90s or 1h30m
                        list:
                          type: string
                          description: Time for the controller to fill its cache. Also the grace after each start (default 2m).
                          minLength: 1
                          maxLength: 48
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1s')
                              message: must be a duration of at least 1s, such as 90s or 1h30m
                        reconcile:
                          type: string
                          description: Longest that a change may wait for an answer.
                          minLength: 1
                          maxLength: 48
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1s')
                              message: must be a duration of at least 1s, such as 90s or 1h30m
                      description: A timeout that is left out is not enforced.
                    resyncPeriod:
                      type: string
                      description: Longest time between two reconciles of an unchanged object.
                      minLength: 1
                      maxLength: 48
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s')
                          message: must be a duration of at least 1s, such as 90s or 1h30m
                    churnBudget:
                      type: object
                      required:
                        - writes
                        - per
                      properties:
                        writes:
                          type: integer
                          description: Writes allowed in each period.
                          minimum: 1
                          maximum: 1000000
                        per:
                          type: string
                          description: The period.
                          minLength: 1
                          maxLength: 48
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1s')
                              message: must be a duration of at least 1s, such as 90s or 1h30m
                        burst:
                          type: integer
                          description: 'Writes allowed at once. Default: writes, and at least 20.'
                          minimum: 1
                          maximum: 1000000
                        action:
                          type: string
                          description: What to do with an object over budget.
                          enum:
                            - Damp
                            - Throttle
                            - Pause
                            - Report
                          default: Damp
                        dampPaths:
                          type: array
                          items:
                            type: string
                            description: One path.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                          description: Status paths to hold back besides lastTransitionTime and the order of lists.
                          maxItems: 16
                        pauseFor:
                          type: string
                          description: 'How long action Pause holds an object. Default: 5m.'
                          minLength: 1
                          maxLength: 48
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('1s')
                              message: must be a duration of at least 1s, such as 90s or 1h30m
                      description: How often one object may be written.
                  description: 'For each kind, ahead of what its profile advises. A profile''s longer reconcile timeout stays. With neither: reconcile 10m, and 60 writes in 1m.'
                tuning:
                  type: string
                  description: Each policy's tuning.apply. Never leaves out the limits that would change a setting of the controller.
                  enum:
                    - Never
                    - Auto
                    - Workload
                    - Admission
                  default: Never
                restart:
                  type: object
                  properties:
                    'on':
                      type: array
                      items:
                        type: string
                        description: A class.
                        enum:
                          - DeadWatch
                          - StuckWorker
                          - Leaderless
                      description: 'The classes of incident that may end in a restart. Default: all three.'
                      maxItems: 3
                    'true':
                      type: array
                      items:
                        type: string
                        description: A class.
                        enum:
                          - DeadWatch
                          - StuckWorker
                          - Leaderless
                      description: The same. kubectl and Helm read YAML 1.1, in which an unquoted `on` becomes this.
                      maxItems: 3
                    maxRestarts:
                      type: integer
                      description: Restarts allowed in each period. 0 never restarts.
                      minimum: 0
                      maximum: 100
                      default: 3
                    per:
                      type: string
                      description: The period.
                      minLength: 1
                      maxLength: 48
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s')
                          message: must be a duration of at least 1s, such as 90s or 1h30m
                      default: 1h
                    cooldown:
                      type: string
                      description: Shortest time between two restarts. Never shorter than two resync periods.
                      minLength: 1
                      maxLength: 48
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s')
                          message: must be a duration of at least 1s, such as 90s or 1h30m
                      default: 10m
                    windows:
                      type: array
                      items:
                        type: object
                        required:
                          - start
                          - end
                        properties:
                          days:
                            type: array
                            items:
                              type: string
                              description: A day.
                              enum:
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                                - Sun
                            description: 'The days on which it opens. Default: every day.'
                            maxItems: 7
                            minItems: 1
                          start:
                            type: string
                            description: When it opens, as HH:MM.
                            minLength: 1
                            maxLength: 5
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          end:
                            type: string
                            description: When it closes, as HH:MM.
                            minLength: 1
                            maxLength: 5
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          timeZone:
                            type: string
                            description: 'An IANA time zone. Default: UTC.'
                            minLength: 1
                            maxLength: 64
                        description: A time of day. An end before the start falls on the next day.
                        x-kubernetes-validations:
                          - rule: self.start != self.end
                            message: start and end must differ
                      description: 'Restart only within these. Default: at any time.'
                      maxItems: 14
                    holdWhen:
                      type: string
                      description: 'CEL over `object`: true for an object whose work a restart would destroy.'
                      minLength: 1
                      maxLength: 1024
                  description: When the controller may be restarted.
              description: Which controllers get a WatchPolicy, and what it says.
              default: {}
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation last reconciled.
                  default: -1
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: Ready, Tuned, Responsive or WithinBudget; Reconciling and Stalled appear only while true.
                        minLength: 1
                        maxLength: 253
                      status:
                        type: string
                        description: Whether it holds.
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                        description: The cause, in one word.
                        minLength: 1
                        maxLength: 253
                      message:
                        type: string
                        description: The cause and what to do.
                        minLength: 1
                        maxLength: 2048
                      observedGeneration:
                        type: integer
                        description: The generation that this describes.
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                        format: date-time
                    description: One aspect of the state.
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: 'Ready: each selected controller has a policy.'
                guarded:
                  type: integer
                  description: Controllers whose policy is in force and gives a verdict.
                  minimum: 0
                  maximum: 1000000
                partlyGuarded:
                  type: integer
                  description: Controllers whose policy cannot judge all that it should.
                  minimum: 0
                  maximum: 1000000
                outOfReach:
                  type: integer
                  description: Controllers without a policy, or none of whose kinds the operator may read.
                  minimum: 0
                  maximum: 1000000
                handWritten:
                  type: integer
                  description: How many of all these have a policy that somebody wrote.
                  minimum: 0
                  maximum: 1000000
                gaps:
                  type: array
                  items:
                    type: object
                    required:
                      - controller
                      - state
                      - reason
                      - message
                    properties:
                      controller:
                        type: string
                        description: Its workload, as namespace/Kind/name.
                        minLength: 1
                        maxLength: 330
                      state:
                        type: string
                        description: How far it is guarded.
                        enum:
                          - PartlyGuarded
                          - OutOfReach
                      reason:
                        type: string
                        description: The cause, in one word.
                        minLength: 1
                        maxLength: 253
                      message:
                        type: string
                        description: The cause and what to do.
                        minLength: 1
                        maxLength: 2048
                    description: One controller.
                  description: The controllers that are not fully guarded, those out of reach first.
                  maxItems: 100
                missingGrants:
                  type: array
                  items:
                    type: object
                    required:
                      - apiGroup
                    properties:
                      apiGroup:
                        type: string
                        description: The group.
                      resources:
                        type: array
                        items:
                          type: string
                          description: A plural.
                          minLength: 1
                          maxLength: 253
                        description: Plural names.
                        maxItems: 100
                      clusterWide:
                        type: boolean
                        description: The kinds are cluster-scoped.
                    description: One API group.
                  description: What the operator may not read, as entries for the Helm value rbac.kinds.
                  maxItems: 100
              description: What the operator found. Written only when it changes.
              default:
                observedGeneration: -1
