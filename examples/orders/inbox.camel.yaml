# Publishes each line of each file in inbox/ to the topic "lines". Those that are orders go on to the topic "orders",
# and the others become dead letters.
#
# Files stay where they are. One counts as read only once all of its lines are stored, and is read again if it changes.
# So a crash, or a copy that stalls halfway, loses no line, and the consumers drop the repeats by their lineKey.

- onException:
    exception: [java.util.concurrent.CancellationException]
    redeliveryPolicy: {logExhausted: false}

# Logs one line in place of a stack trace. The exception is not marked as handled, because that would ack the message.
- onException:
    exception: [com.fasterxml.jackson.core.JsonProcessingException]
    redeliveryPolicy: {logExhausted: false}
    steps:
      - log:
          logName: inbox
          loggingLevel: WARN
          message: "Line ${header.inboxLine} of ${header.inboxFile} goes to dead-letters/: ${exception.originalMessage}"

- route:
    id: inbox
    streamCache: false
    from:
      uri: file:inbox
      parameters:
        initialDelay: 0
        synchronous: true
        antExclude: "*.tmp,*.part,*.crdownload,*~"
        noop: true
        idempotentRepository: "#seraiFilesRead"
        idempotentKey: "${file:name} ${file:size} ${file:modified}"
        idempotentEager: false
        readLock: changed
        readLockCheckInterval: 200
        readLockMinLength: 0
        readLockMarkerFile: false
        # One character for each byte, so that a line is published just as it was saved.
        charset: ISO-8859-1
      steps:
        - log: {logName: inbox, message: "Reading ${file:name}"}
        - convertBodyTo: {type: java.io.Reader}
        - setProperty: {name: reader, simple: "${body}"}
        - split:
            # Cuts after each line break, so that blank lines count towards line numbers.
            tokenize: {token: '(?<=\n)|(?<=\r)(?=[^\n])', regex: true}
            streaming: true
            stopOnException: true
            steps:
              - filter:
                  simple: "${camelContext.isStopping}"
                  steps:
                    # Skips the rest of the file, which Camel would go on splitting even after an exception.
                    - script: {simple: "${exchangeProperty.reader.skip(9223372036854775807)}"}
                    - throwException:
                        exceptionType: java.util.concurrent.CancellationException
                        message: the next start reads the file again
              # Removes a byte order mark and the line break. Never call a method on text from outside, as in
              # ${body.strip}: Camel would first expand any property placeholder in that text.
              - setBody: {simple: "${replace(\xEF\xBB\xBF,&empty;)}"}
              - setBody: {simple: '${replace(\r,&empty;)}'}
              - setBody: {simple: '${replace(\n,&empty;)}'}
              - filter:
                  simple: ${body} !regex '\s*'
                  steps:
                    - to: direct:publish-line
        - log: {logName: inbox, message: "Finished ${file:name}"}

- route:
    id: publish-line
    streamCache: false
    from:
      uri: direct:publish-line
      steps:
        - setVariable: {name: text, simple: "${body}"}
        - convertBodyTo: {type: "byte[]", charset: ISO-8859-1}
        - setHeader: {name: lineKey, simple: "${file:name} ${hash(${body})}"}
        - setHeader: {name: inboxFile, simple: "${file:name}"}
        - setHeader: {name: inboxLine, simple: "${exchangeProperty.CamelSplitIndex}++"}
        # No message can hold such a line, so its dead letter only says where to find it.
        - filter:
            simple: "${variable.text} !regex '(?s).{1,10000000}'"
            steps:
              - setBody: {simple: "${null}"}
        - to: pubsub:lines

# A line that is not an order will never become one, so deadLetterOn skips the retries.
- route:
    id: check
    from:
      uri: pubsub:check
      parameters:
        deadLetterOn: com.fasterxml.jackson.core.JsonProcessingException
        deadLetterUri: file:dead-letters
      steps:
        - setVariable: {name: line, simple: "${body}"}
        - filter:
            simple: "${variable.line.length} == 0"
            steps:
              - throwException:
                  exceptionType: com.fasterxml.jackson.databind.JsonMappingException
                  message: an order must fit in 10 MB
        - unmarshal:
            json: {unmarshalType: java.util.Map, enableFeatures: FAIL_ON_TRAILING_TOKENS}
        - setHeader:
            name: orderId
            simple: {expression: "${body?.get(id)}", resultType: java.lang.String}
        - filter:
            simple: "${header.orderId} !regex '.{1,100}'"
            steps:
              - throwException:
                  exceptionType: com.fasterxml.jackson.databind.JsonMappingException
                  message: an order needs an "id" of up to 100 characters
        - setBody: {variable: line}
        - to: pubsub:orders
