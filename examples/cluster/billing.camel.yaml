- route:
    id: billing
    from:
      uri: pubsub:billing
      steps:
        - log: {logName: billing, message: "billed ${bodyAs(String)}"}
