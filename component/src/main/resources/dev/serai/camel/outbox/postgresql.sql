-- The table of Serai's outbox option, for PostgreSQL 13 or later.
CREATE TABLE IF NOT EXISTS serai_outbox (
    -- The order of a topic's messages. A cache of more than one value would break it.
    id               bigint      GENERATED ALWAYS AS IDENTITY (CACHE 1),
    -- 'shared', or the id of the embedded broker that the message is for.
    broker           text        NOT NULL,
    topic            text        NOT NULL,
    -- A google.pubsub.v1.PubsubMessage, in protobuf's binary form.
    message          bytea       NOT NULL,
    deduplication_id uuid        NOT NULL DEFAULT gen_random_uuid(),
    created_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (broker, topic, id)
);
