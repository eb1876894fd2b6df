project: shop
topics:
  orders:
    subscriptions:
      billing: {}
      exact: {enableExactlyOnceDelivery: true}
      unread: {}
