/** What the implementations of the Admin API share: attached bridges, and the form in which the API travels. */
@NullMarked
package dev.serai.broker.internal.admin;

import org.jspecify.annotations.NullMarked;
