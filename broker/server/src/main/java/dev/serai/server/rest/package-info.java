/** Pub/Sub v1 as REST, transcoded from the HTTP rules in Google's proto files, for any HTTP server. */
@NullMarked
package dev.serai.server.rest;

import org.jspecify.annotations.NullMarked;
