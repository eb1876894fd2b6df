/** The Admin API as it travels, which its server and its clients share. It knows no transport. */
@NullMarked
package dev.serai.broker.admin.wire;

import org.jspecify.annotations.NullMarked;
