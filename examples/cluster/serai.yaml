project: shop
topics:
  orders:
    subscriptions:
      # For the route. The nodes share its partitions.
      billing: {enableMessageOrdering: true}
      # For `serai pull`.
      audit: {}
      shipping:
        pushConfig:
          pushEndpoint: http://localhost:9000/orders
          noWrapper: {}

routes: [billing.camel.yaml]
