apiVersion: v2
name: scrubjay
description: A team's shared memory behind a Slack and Discord bot
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
