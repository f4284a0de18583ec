# Written by `make generate`: edit its source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watchincidents.watchpolicy.dev
  annotations:
    watchpolicy.dev/version: 0.1.0
spec:
  group: watchpolicy.dev
  scope: Namespaced
  names:
    kind: WatchIncident
    listKind: WatchIncidentList
    plural: watchincidents
    singular: watchincident
    shortNames:
      - wpi
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - type: string
          name: Class
          jsonPath: .spec.class
        - type: string
          name: Target
          jsonPath: .spec.target.name
        - type: string
          name: Kind
          jsonPath: .spec.subject.kind
        - type: string
          name: Outcome
          jsonPath: .status.outcome
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Policy
          jsonPath: .spec.policy
          priority: 1
        - type: string
          name: Summary
          jsonPath: .status.summary
          priority: 1
      schema:
        openAPIV3Schema:
          description: One episode in which a controller failed its policy. The operator writes it.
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
                - class
                - policy
                - target
                - startedAt
              properties:
                class:
                  type: string
                  description: The kind of failure.
                  enum:
                    - DeadWatch
                    - StuckWorker
                    - Unanswered
                    - LostWakeup
                    - Leaderless
                    - StartupFailure
                    - ExternalCause
                    - HotLoop
                policy:
                  type: string
                  description: The WatchPolicy that found it.
                  minLength: 1
                  maxLength: 253
                target:
                  type: object
                  required:
                    - kind
                    - name
                  properties:
                    kind:
                      type: string
                      description: Its kind.
                      minLength: 1
                      maxLength: 253
                    name:
                      type: string
                      description: Its name.
                      minLength: 1
                      maxLength: 253
                  description: The controller's workload.
                subject:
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
                  description: The kind concerned.
                startedAt:
                  type: string
                  description: When it was found.
                  format: date-time
              description: What the episode is about.
            status:
              type: object
              required:
                - outcome
                - summary
              properties:
                outcome:
                  type: string
                  description: 'Recovered: the fault is gone. Unhelped: a restart did not cure it. Abandoned: it is no longer watched.'
                  enum:
                    - Open
                    - Recovered
                    - Unhelped
                    - Abandoned
                summary:
                  type: string
                  description: The cause and what to do.
                  minLength: 1
                  maxLength: 2048
                runbook:
                  type: string
                  description: The page of the manual that says what to do.
                  minLength: 1
                  maxLength: 253
                endedAt:
                  type: string
                  description: When it ended.
                  format: date-time
                evidence:
                  type: object
                  properties:
                    witness:
                      type: string
                      description: What shows that the controller is at fault. Without one there is no restart.
                      enum:
                        - Probe
                        - Metrics
                        - Lease
                        - TotalSilence
                        - Promise
                    alibisRuledOut:
                      type: array
                      items:
                        type: string
                        description: One.
                        enum:
                          - Heard
                          - Backlog
                          - ObjectTimeout
                          - OutsideCause
                      description: The innocent explanations that were checked and do not hold.
                      maxItems: 4
                    suspect:
                      type: string
                      description: The object on which a reconcile most likely hangs, as namespace/name.
                      minLength: 1
                      maxLength: 317
                    objectCount:
                      type: integer
                      description: How many objects were at fault.
                    objects:
                      type: array
                      items:
                        type: object
                        required:
                          - kind
                          - name
                          - detail
                        properties:
                          kind:
                            type: string
                            description: Its kind.
                            minLength: 1
                            maxLength: 253
                          namespace:
                            type: string
                            description: Its namespace.
                            minLength: 1
                            maxLength: 253
                          name:
                            type: string
                            description: Its name.
                            minLength: 1
                            maxLength: 253
                          detail:
                            type: string
                            description: 'What is wrong with it: paths, never values.'
                            minLength: 1
                            maxLength: 512
                          generation:
                            type: integer
                            description: Its generation.
                          answeredGeneration:
                            type: integer
                            description: The generation that the controller last answered.
                          changedAt:
                            type: string
                            description: When it was last changed.
                            format: date-time
                          changedBy:
                            type: string
                            description: The field manager that changed it.
                            minLength: 1
                            maxLength: 128
                        description: One object at fault.
                      description: The first of them.
                      maxItems: 20
                    metrics:
                      type: array
                      items:
                        type: object
                        required:
                          - series
                          - value
                        properties:
                          series:
                            type: string
                            description: Name and labels.
                            minLength: 1
                            maxLength: 512
                          value:
                            type: number
                            description: Its value.
                        description: One series.
                      description: The controller's own metrics.
                      maxItems: 20
                    churn:
                      type: object
                      required:
                        - writesPerSecond
                        - pattern
                        - paths
                        - writers
                      properties:
                        writesPerSecond:
                          type: number
                          description: The rate when it was found.
                        pattern:
                          type: string
                          description: What changes.
                          enum:
                            - TimestampOnly
                            - OrderOnly
                            - ChangingMessage
                            - WriterConflict
                            - Cycle
                            - Recreation
                            - EventFlood
                            - RealProgress
                            - NoWrites
                        paths:
                          type: array
                          items:
                            type: string
                            description: A path.
                            minLength: 1
                            maxLength: 512
                          description: The paths that change.
                          maxItems: 20
                        writers:
                          type: array
                          items:
                            type: string
                            description: A field manager.
                            minLength: 1
                            maxLength: 128
                          description: The field managers that write them.
                          maxItems: 8
                        dampPaths:
                          type: array
                          items:
                            type: string
                            description: A path.
                            minLength: 1
                            maxLength: 512
                          description: The value of churnBudget.dampPaths that would end the loop.
                          maxItems: 16
                        staleCrd:
                          type: string
                          description: The CRD that prunes a field which the controller writes.
                          minLength: 1
                          maxLength: 253
                        prunedFields:
                          type: array
                          items:
                            type: string
                            description: A path.
                            minLength: 1
                            maxLength: 512
                          description: The fields that it prunes.
                          maxItems: 20
                      description: The loop.
                    pod:
                      type: string
                      description: The pod that the logs and the dump come from.
                      minLength: 1
                      maxLength: 253
                    logs:
                      type: string
                      description: The log tail, with evidence.logs.
                      minLength: 1
                      maxLength: 32768
                    dump:
                      type: string
                      description: The goroutine or thread dump, with evidence.logs.
                      minLength: 1
                      maxLength: 131072
                  description: What was seen, saved before any restart.
                actions:
                  type: array
                  items:
                    type: object
                    required:
                      - time
                      - action
                      - message
                    properties:
                      time:
                        type: string
                        description: When.
                        format: date-time
                      action:
                        type: string
                        description: What.
                        enum:
                          - Nudge
                          - Damp
                          - Throttle
                          - Pause
                          - Resume
                          - Restart
                          - Tune
                          - Hold
                          - Verify
                      message:
                        type: string
                        description: What was done, or which gate held it.
                        minLength: 1
                        maxLength: 2048
                    description: One step.
                  description: The steps taken, oldest first.
                  maxItems: 32
              description: The evidence, the actions and the outcome.
