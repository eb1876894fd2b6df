project: tour

topics:
  orders:
    subscriptions:
      shipping:   # No route reads it, so its backlog stays for you to count.
  refunds:
    subscriptions:
      ledger:
        retryPolicy: {minimumBackoff: 10ms, maximumBackoff: 100ms}
        deadLetterPolicy: {deadLetterTopic: refunds-dead, maxDeliveryAttempts: 5}
  refunds-dead:
    subscriptions:
      triage:

routes: [ledger.camel.yaml]
