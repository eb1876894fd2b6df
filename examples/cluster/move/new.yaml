# The cluster. Each subscription takes what is published here, and the copies of its own old backlog.
project: shop
topics:
  orders:
    subscriptions:
      billing:
        enableMessageOrdering: true
        filter: NOT attributes:"pubsub.server" OR hasPrefix(attributes."serai.sourceId", "projects/shop/subscriptions/billing/")
      audit:
        filter: NOT attributes:"pubsub.server" OR hasPrefix(attributes."serai.sourceId", "projects/shop/subscriptions/audit/")

bridges:
  old-billing:
    from: {pubsub: {subscription: projects/shop/subscriptions/billing, options: {endpoint: "localhost:8085"}}}
    to: {topic: orders}
  old-audit:
    from: {pubsub: {subscription: projects/shop/subscriptions/audit, options: {endpoint: "localhost:8085"}}}
    to: {topic: orders}
