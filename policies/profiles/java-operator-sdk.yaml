# No setting reaches a timeout or period from outside, unless the author wires in ConfigLoader (5.3 and later).
name: java-operator-sdk
description: Operators built on the Java Operator SDK
verified: run
envPrefixes: [JOSDK_]
