apiVersion: v2
name: potok
description: One pipeline of Potok, a stateful stream processor for Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [kafka, stream-processing, exactly-once]
annotations:
  licenses: Apache-2.0
