/** What other modules of Serai implement for this one. It is not for applications, and may change in any release. */
@NullMarked
package dev.serai.broker.spi;

import org.jspecify.annotations.NullMarked;
