/** What an operator needs and Pub/Sub's API cannot say: the state of everything, why it is stuck, and the remedies. */
@NullMarked
package dev.serai.broker.admin;

import org.jspecify.annotations.NullMarked;
