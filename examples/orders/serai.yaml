project: shop

topics:
  lines:
    subscriptions:
      check:
  orders:
    subscriptions:
      # Each subscription gets every order, and goes at its own pace.
      archive:
      billing:
        retryPolicy: {minimumBackoff: 250ms, maximumBackoff: 10s}
        deadLetterPolicy: {deadLetterTopic: orders-dead, maxDeliveryAttempts: 5}
  orders-dead:
    subscriptions:
      alerts:

routes:
  - inbox.camel.yaml
  - orders.camel.yaml
