# The embedded broker, with its consumers stopped.
project: shop
topics:
  orders:
    subscriptions:
      billing: {enableMessageOrdering: true}
      audit: {}
