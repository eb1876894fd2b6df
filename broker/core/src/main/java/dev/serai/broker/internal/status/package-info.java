/** Makes the status, the diagnosis and the peek of a subscription from the facts that a backend gives. */
@NullMarked
package dev.serai.broker.internal.status;

import org.jspecify.annotations.NullMarked;
