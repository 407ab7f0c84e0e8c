name: cold-store
queries: queries.sql
inputs:
  - stream: Readings
    http: true
heartbeat: ${HEARTBEAT_URL}
outputs:
  # ntfy takes JSON at its root, with the topic in the body.
  - from: [thawing]
    remind: 30m
    webhook:
      url: ${NTFY_URL}
      body: { topic: "${NTFY_TOPIC}", message: "{summary}", tags: ["{op}"], priority: 4 }

  # Slack allows about a message a second, so a storm is better sent as one.
  - from: [thawing, quiet]
    group: 10s
    webhook:
      url: ${SLACK_URL}
      body: { text: "{summary|slack}" }

  # Alertmanager knows an alert by its labels, and keeps none through a restart of its own: hence the reminders.
  - from: [thawing, quiet]
    remind: 5m
    webhook:
      url: ${ALERTMANAGER_URL}/api/v2/alerts
      body:
        - labels: { alertname: "{query}", instance: "{gateway}", key: "{key}", severity: "{severity|text}" }
          annotations: { summary: "{summary}" }
          startsAt: "{time|iso}"
          endsAt: "{end|iso}"
