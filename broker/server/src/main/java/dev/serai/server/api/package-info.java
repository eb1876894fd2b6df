/**
 * Pub/Sub v1's services and the Admin API, for any transport. They add to a broker what only remote clients need, such
 * as access checks, limits and paging.
 */
@NullMarked
package dev.serai.server.api;

import org.jspecify.annotations.NullMarked;
