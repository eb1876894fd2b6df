# Keeps stack traces off the terminal: the dead letter has the reason.
- onException:
    exception: [java.lang.Exception]
    redeliveryPolicy: {logExhausted: false}

# Fails until someone creates the folder "books".
- route:
    id: ledger
    from:
      uri: pubsub:ledger
      steps:
        - to: file:books?autoCreate=false&fileName=${header.CamelPubsubMessageId}.txt
