/** The broker's figures as meters. Only one class knows Micrometer, which is optional. None of this is API. */
@NullMarked
package dev.serai.camel.metrics;

import org.jspecify.annotations.NullMarked;
