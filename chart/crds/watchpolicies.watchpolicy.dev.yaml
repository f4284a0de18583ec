# Written by `make generate`: edit its source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watchpolicies.watchpolicy.dev
  annotations:
    watchpolicy.dev/version: 0.1.0
spec:
  group: watchpolicy.dev
  scope: Namespaced
  names:
    kind: WatchPolicy
    listKind: WatchPolicyList
    plural: watchpolicies
    singular: watchpolicy
    shortNames:
      - wp
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Target
          jsonPath: .spec.target.name
        - type: string
          name: Mode
          jsonPath: .spec.mode
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: string
          name: Tuned
          jsonPath: .status.conditions[?(@.type=="Tuned")].status
        - type: string
          name: Responsive
          jsonPath: .status.conditions[?(@.type=="Responsive")].status
        - type: string
          name: WithinBudget
          jsonPath: .status.conditions[?(@.type=="WithinBudget")].status
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Reason
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          priority: 1
        - type: string
          name: Profile
          jsonPath: .status.target.profile
          priority: 1
        - type: string
          name: Next
          jsonPath: .status.nextAction.action
          priority: 1
        - type: string
          name: Gate
          jsonPath: .status.nextAction.gate
          priority: 1
      schema:
        openAPIV3Schema:
          description: The limits that one controller must meet, and what may be done when it does not.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - target
              properties:
                target:
                  type: object
                  required:
                    - name
                  properties:
                    kind:
                      type: string
                      description: The kind of workload.
                      enum:
                        - Deployment
                        - StatefulSet
                        - DaemonSet
                      default: Deployment
                    name:
                      type: string
                      description: Its name.
                      minLength: 1
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    container:
                      type: string
                      description: The container that runs the controller. Inferred where that is unambiguous.
                      minLength: 1
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    lease:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        namespace:
                          type: string
                          description: 'Its namespace. Default: the policy''s.'
                          minLength: 1
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: 'The leader Lease. Default: the Lease that one of the pods holds.'
                    metrics:
                      type: object
                      required:
                        - port
                      properties:
                        port:
                          type: integer
                          description: The port on the pod.
                          minimum: 1
                          maximum: 65535
                        path:
                          type: string
                          description: The HTTP path, with any query.
                          minLength: 1
                          maxLength: 256
                          pattern: ^/[A-Za-z0-9_./=&?-]*$
                        scheme:
                          type: string
                          description: https gets a token, and only if an administrator has listed the target.
                          enum:
                            - http
                            - https
                      description: The controller's own Prometheus endpoint.
                    fieldManagers:
                      type: array
                      items:
                        type: string
                        description: A field manager.
                        minLength: 1
                        maxLength: 128
                      description: 'The names under which the controller writes. Default: the profile''s. With neither, any writer''s answer counts.'
                      maxItems: 8
                  description: The controller's workload, in the policy's namespace.
                  x-kubernetes-validations:
                    - rule: self.name == oldSelf.name && self.kind == oldSelf.kind
                      message: 'kind and name cannot change: delete this policy, which restores its target, and create another'
                profile:
                  type: string
                  description: 'The profile with the facts about this controller. Default: recognised from the image, or generic.'
                  minLength: 1
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                mode:
                  type: string
                  description: Observe gives the same verdicts and plan, and changes nothing.
                  enum:
                    - Enforce
                    - Observe
                  default: Enforce
                suspend:
                  type: boolean
                  description: Stop judging and acting. Tuning that is in place stays.
                  default: false
                kinds:
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        description: Group and version, such as cert-manager.io/v1.
                        minLength: 1
                        maxLength: 317
                        pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z][a-z0-9]*$
                      kind:
                        type: string
                        description: The kind, such as Certificate.
                        minLength: 1
                        maxLength: 63
                        pattern: ^[A-Z][A-Za-z0-9]*$
                      namespaces:
                        type: array
                        items:
                          type: string
                          description: A namespace, or * for all.
                          minLength: 1
                          maxLength: 63
                          pattern: ^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                        description: 'Only objects in these namespaces count. Default: the target''s own scope.'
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
                        description: Only objects in namespaces with these labels count.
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
                        description: Only objects with these labels count.
                      ignoreWhen:
                        type: string
                        description: 'CEL over `object`: true for objects that do not count.'
                        minLength: 1
                        maxLength: 1024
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
                      progress:
                        type: object
                        properties:
                          signal:
                            type: string
                            description: Naming one promises that every change gets this answer, so one missing answer can justify a restart. Auto uses whichever signal objects of the kind have shown working, and promises nothing.
                            enum:
                              - Auto
                              - ObservedGeneration
                              - Conditions
                              - LastHandled
                              - Heartbeat
                              - Deletion
                              - Expression
                              - None
                          lastHandledAnnotation:
                            type: string
                            description: The annotation in which the controller keeps the state that it last handled.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          heartbeat:
                            type: object
                            required:
                              - path
                              - maxAge
                            properties:
                              path:
                                type: string
                                description: The field, such as status.reconciledAt.
                                minLength: 1
                                maxLength: 256
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                              maxAge:
                                type: string
                                description: Longest that the field may stay unchanged.
                                minLength: 1
                                maxLength: 48
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                                x-kubernetes-validations:
                                  - rule: duration(self) >= duration('1s')
                                    message: must be a duration of at least 1s, such as 90s or 1h30m
                            description: A field that the controller refreshes on a timer.
                          expression:
                            type: string
                            description: 'CEL over `object`: true once the latest change is answered.'
                            minLength: 1
                            maxLength: 1024
                          finalizer:
                            type: string
                            description: The controller's finalizer. A deletion that it never answers is reported.
                            minLength: 1
                            maxLength: 317
                          dueDate:
                            type: string
                            description: A time by which the controller acts and moves or removes it, such as status.renewalTime.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                          request:
                            type: object
                            required:
                              - field
                              - echo
                            properties:
                              field:
                                type: string
                                description: Where the request is written.
                                minLength: 1
                                maxLength: 256
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                              echo:
                                type: string
                                description: The field into which the controller copies that value.
                                minLength: 1
                                maxLength: 256
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                            description: A request to reconcile that the controller acknowledges. If `nudge` writes this field, probes read the echo.
                          objectTimeout:
                            type: array
                            items:
                              type: string
                              description: One field.
                              minLength: 1
                              maxLength: 256
                              pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                            description: Fields in which an object allows its reconcile more time, such as spec.timeout. The first that is set counts.
                            maxItems: 4
                          canary:
                            type: object
                            required:
                              - name
                              - field
                              - echo
                              - every
                            properties:
                              name:
                                type: string
                                description: The object.
                                minLength: 1
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              namespace:
                                type: string
                                description: 'Its namespace. Default: the policy''s.'
                                minLength: 1
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              field:
                                type: string
                                description: The annotation or spec field to write a time stamp into.
                                minLength: 1
                                maxLength: 256
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                              echo:
                                type: string
                                description: The field into which the controller copies that value.
                                minLength: 1
                                maxLength: 256
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                              every:
                                type: string
                                description: Time between two changes.
                                minLength: 1
                                maxLength: 48
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                                x-kubernetes-validations:
                                  - rule: duration(self) >= duration('1s')
                                    message: must be a duration of at least 1s, such as 90s or 1h30m
                            description: 'A probe of your own choosing: this object and field, at this pace.'
                        description: How to tell that the controller has answered a change.
                        x-kubernetes-validations:
                          - rule: '!has(self.signal) || self.signal != ''Heartbeat'' || has(self.heartbeat)'
                            message: signal Heartbeat needs heartbeat
                          - rule: '!has(self.signal) || self.signal != ''Expression'' || has(self.expression)'
                            message: signal Expression needs expression
                          - rule: '!has(self.signal) || self.signal != ''Deletion'' || has(self.finalizer)'
                            message: signal Deletion needs finalizer
                      nudge:
                        type: object
                        required:
                          - annotation
                        properties:
                          annotation:
                            type: string
                            description: The annotation to write a time stamp into.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        description: A change that the controller honours as a request to reconcile. Naming one allows routine probes.
                      pause:
                        type: object
                        properties:
                          annotation:
                            type: string
                            description: An annotation.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          label:
                            type: string
                            description: A label.
                            minLength: 1
                            maxLength: 317
                            pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          value:
                            type: string
                            description: 'The value of that annotation or label. Default: any value but "false" pauses, and "true" is written.'
                            minLength: 1
                            maxLength: 253
                          field:
                            type: string
                            description: A boolean field, such as spec.suspend.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z_][A-Za-z0-9_-]*(\.[A-Za-z_][A-Za-z0-9_-]*|\["[A-Za-z0-9_./-]+"\]|\[\*\])*$
                        description: What tells the controller to leave an object alone.
                        x-kubernetes-validations:
                          - rule: '(has(self.annotation) ? 1 : 0) + (has(self.label) ? 1 : 0) + (has(self.field) ? 1 : 0) == 1'
                            message: needs one of annotation, label and field
                      owns:
                        type: array
                        items:
                          type: object
                          required:
                            - apiVersion
                            - kind
                            - condition
                            - ownedCondition
                          properties:
                            apiVersion:
                              type: string
                              description: Group and version, such as cert-manager.io/v1.
                              minLength: 1
                              maxLength: 317
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z][a-z0-9]*$
                            kind:
                              type: string
                              description: The kind, such as Certificate.
                              minLength: 1
                              maxLength: 63
                              pattern: ^[A-Z][A-Za-z0-9]*$
                            condition:
                              type: string
                              description: The owner's condition, such as Ready.
                              minLength: 1
                              maxLength: 316
                            ownedCondition:
                              type: string
                              description: The condition on what it owns, such as Available.
                              minLength: 1
                              maxLength: 316
                            within:
                              type: string
                              description: 'Longest that the two may disagree before both objects are nudged. Default: 3s.'
                              minLength: 1
                              maxLength: 48
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              x-kubernetes-validations:
                                - rule: duration(self) >= duration('1s')
                                  message: must be a duration of at least 1s, such as 90s or 1h30m
                          description: A kind that the object owns and that the object's condition mirrors.
                        description: 'Finds lost wake-ups: a condition that is stale against what the object owns.'
                        maxItems: 4
                    description: One kind and the limits that hold for it.
                  description: 'The kinds that the controller handles or writes. Default: those of the profile that are installed, with the limits that it advises.'
                  maxItems: 32
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - apiVersion
                    - kind
                tuning:
                  type: object
                  properties:
                    apply:
                      type: string
                      description: Auto patches the workload unless something would revert that; then it tunes pods at admission.
                      enum:
                        - Auto
                        - Workload
                        - Admission
                      default: Auto
                    knobs:
                      type: object
                      properties:
                        watchTimeout:
                          type: object
                          properties:
                            flag:
                              type: string
                              description: The flag, with its dashes.
                              minLength: 1
                              maxLength: 128
                              pattern: ^--?[A-Za-z0-9][A-Za-z0-9._-]*$
                            env:
                              type: string
                              description: The environment variable.
                              minLength: 1
                              maxLength: 128
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            format:
                              type: string
                              description: 'How the value is spelled. Default: duration.'
                              enum:
                                - duration
                                - seconds
                                - milliseconds
                                - iso8601
                          description: The flag or variable that sets it.
                          x-kubernetes-validations:
                            - rule: has(self.flag) != has(self.env)
                              message: needs either flag or env
                        listTimeout:
                          type: object
                          properties:
                            flag:
                              type: string
                              description: The flag, with its dashes.
                              minLength: 1
                              maxLength: 128
                              pattern: ^--?[A-Za-z0-9][A-Za-z0-9._-]*$
                            env:
                              type: string
                              description: The environment variable.
                              minLength: 1
                              maxLength: 128
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            format:
                              type: string
                              description: 'How the value is spelled. Default: duration.'
                              enum:
                                - duration
                                - seconds
                                - milliseconds
                                - iso8601
                          description: The flag or variable that sets it.
                          x-kubernetes-validations:
                            - rule: has(self.flag) != has(self.env)
                              message: needs either flag or env
                        resyncPeriod:
                          type: object
                          properties:
                            flag:
                              type: string
                              description: The flag, with its dashes.
                              minLength: 1
                              maxLength: 128
                              pattern: ^--?[A-Za-z0-9][A-Za-z0-9._-]*$
                            env:
                              type: string
                              description: The environment variable.
                              minLength: 1
                              maxLength: 128
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            format:
                              type: string
                              description: 'How the value is spelled. Default: duration.'
                              enum:
                                - duration
                                - seconds
                                - milliseconds
                                - iso8601
                          description: The flag or variable that sets it.
                          x-kubernetes-validations:
                            - rule: has(self.flag) != has(self.env)
                              message: needs either flag or env
                      description: Maps timeouts and periods to the controller's own settings, ahead of the profile.
                    flags:
                      type: object
                      description: 'More flags, such as --kube-api-qps: "50".'
                      maxProperties: 32
                      additionalProperties:
                        type: string
                        maxLength: 1024
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches("^--?[A-Za-z0-9][A-Za-z0-9._-]*$"))
                          message: every key must match ^--?[A-Za-z0-9][A-Za-z0-9._-]*$
                    env:
                      type: object
                      description: More environment variables.
                      maxProperties: 32
                      additionalProperties:
                        type: string
                        maxLength: 1024
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches("^[A-Za-z_][A-Za-z0-9_]*$"))
                          message: every key must match ^[A-Za-z_][A-Za-z0-9_]*$
                  description: How settings reach the controller.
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
                evidence:
                  type: object
                  properties:
                    logs:
                      type: boolean
                      description: Store a log tail and the dump. Both can hold secrets.
                      default: false
                    dump:
                      type: object
                      required:
                        - port
                        - path
                      properties:
                        port:
                          type: integer
                          description: The port on the pod.
                          minimum: 1
                          maximum: 65535
                        path:
                          type: string
                          description: The HTTP path, with any query.
                          minLength: 1
                          maxLength: 256
                          pattern: ^/[A-Za-z0-9_./=&?-]*$
                      description: 'Where the controller serves a goroutine or thread dump. Needs logs: true.'
                  description: What an incident stores besides names, paths and metric values.
              description: The limits that one controller must meet.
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
                  description: The state, by aspect.
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                mode:
                  type: object
                  required:
                    - name
                    - since
                  properties:
                    name:
                      type: string
                      description: The mode.
                      enum:
                        - Enforce
                        - Observe
                    since:
                      type: string
                      description: When the policy entered it.
                      format: date-time
                  description: The mode in force.
                target:
                  type: object
                  required:
                    - profile
                    - container
                  properties:
                    profile:
                      type: string
                      description: The profile in use.
                      minLength: 1
                      maxLength: 253
                    container:
                      type: string
                      description: The container that runs the controller.
                      minLength: 1
                      maxLength: 253
                    version:
                      type: string
                      description: The controller's version, from its image tag.
                      minLength: 1
                      maxLength: 253
                    lease:
                      type: string
                      description: Its leader Lease, as namespace/name.
                      minLength: 1
                      maxLength: 317
                    leaseHolder:
                      type: string
                      description: The UID of the pod that last held it.
                      minLength: 1
                      maxLength: 64
                  description: What was inferred about the target.
                kinds:
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                      - signal
                      - why
                    properties:
                      apiVersion:
                        type: string
                        description: Group and version, such as cert-manager.io/v1.
                        minLength: 1
                        maxLength: 317
                        pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z][a-z0-9]*$
                      kind:
                        type: string
                        description: The kind, such as Certificate.
                        minLength: 1
                        maxLength: 63
                        pattern: ^[A-Z][A-Za-z0-9]*$
                      signal:
                        type: string
                        description: The progress signals in use, or None.
                        minLength: 1
                        maxLength: 253
                      why:
                        type: string
                        description: Why these, or what to add.
                        minLength: 1
                        maxLength: 2048
                      coverage:
                        type: string
                        description: How many of its objects can be judged. Most is nine in ten or more.
                        enum:
                          - All
                          - Most
                          - Some
                          - None
                          - NoObjects
                      probe:
                        type: string
                        description: The reaction to a touch that the controller has shown.
                        enum:
                          - Echo
                          - Counter
                      probeObject:
                        type: string
                        description: The object whose touch the counter has followed.
                        minLength: 1
                        maxLength: 317
                      shown:
                        type: array
                        items:
                          type: string
                          description: A signal.
                          minLength: 1
                          maxLength: 253
                        description: The signals that its objects have shown working, which stay trusted.
                        maxItems: 8
                    description: One kind.
                  description: How each kind is judged.
                  maxItems: 32
                tuning:
                  type: object
                  required:
                    - method
                    - settings
                  properties:
                    method:
                      type: string
                      description: Where the target is tuned.
                      enum:
                        - Workload
                        - Admission
                        - None
                    why:
                      type: string
                      description: Why there.
                      minLength: 1
                      maxLength: 2048
                    settings:
                      type: array
                      items:
                        type: object
                        required:
                          - setting
                          - value
                          - met
                          - detail
                        properties:
                          setting:
                            type: string
                            description: watchTimeout, listTimeout, resyncPeriod, or the flag or variable.
                            minLength: 1
                            maxLength: 317
                          value:
                            type: string
                            description: The value asked for.
                          met:
                            type: string
                            description: How it is met.
                            enum:
                              - Flag
                              - Env
                              - Module
                              - Nudge
                              - Probe
                              - Unsupported
                              - Refused
                              - Reverted
                          detail:
                            type: string
                            description: The argument or variable that was set, or why none was.
                            minLength: 1
                            maxLength: 2048
                        description: One setting that the policy asks for.
                      description: Each setting asked for.
                      maxItems: 128
                  description: How the settings are applied.
                nextAction:
                  type: object
                  required:
                    - action
                    - message
                  properties:
                    action:
                      type: string
                      description: The action.
                      enum:
                        - Tune
                        - Nudge
                        - Damp
                        - Throttle
                        - Pause
                        - Restart
                        - Restore
                    gate:
                      type: string
                      description: The gate that holds it.
                      minLength: 1
                      maxLength: 253
                    message:
                      type: string
                      description: Why, and until when.
                      minLength: 1
                      maxLength: 2048
                  description: What is planned, and what holds it.
              description: What the operator found. Written only when it changes.
              default:
                observedGeneration: -1
