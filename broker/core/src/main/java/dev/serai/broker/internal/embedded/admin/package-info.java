/** What the engine does for an operator: reports, seeks, redrives and single dead letters. */
@NullMarked
package dev.serai.broker.internal.embedded.admin;

import org.jspecify.annotations.NullMarked;
