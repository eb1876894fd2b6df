package dev.serai.broker.internal.schema;

import com.google.protobuf.ByteString;

/** A parsed definition. Any number of threads may share it. */
interface Definition {

    void checkBinary(ByteString payload) throws SchemaViolation;

    void checkJson(ByteString payload) throws SchemaViolation;

    /** Checks that this may be the next revision after one of the same type. */
    void checkFollows(Definition earlier) throws SchemaViolation;
}
