/**
 * Checks definitions and payloads. Avro and Wire read the definitions. A payload is walked along its schema and never
 * built into objects, so its declared lengths allocate nothing, and no class that a schema names is loaded.
 */
@NullMarked
package dev.serai.broker.internal.schema;

import org.jspecify.annotations.NullMarked;
