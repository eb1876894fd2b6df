/** The state that nodes share, and the election of one node for a role. */
@NullMarked
package dev.serai.kafka.state;

import org.jspecify.annotations.NullMarked;
