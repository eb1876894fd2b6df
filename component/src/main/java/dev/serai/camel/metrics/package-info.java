/** The broker's figures as Micrometer meters. Only one class knows Micrometer, which is optional. */
@NullMarked
package dev.serai.camel.metrics;

import org.jspecify.annotations.NullMarked;
