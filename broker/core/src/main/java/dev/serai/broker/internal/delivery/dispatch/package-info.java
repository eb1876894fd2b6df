/** Shares a subscription's messages among its consumers. */
@NullMarked
package dev.serai.broker.internal.delivery.dispatch;

import org.jspecify.annotations.NullMarked;
