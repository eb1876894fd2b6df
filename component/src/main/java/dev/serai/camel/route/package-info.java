/** Reads Camel's route definitions, before Camel builds routes from them. None of this is API. */
@NullMarked
package dev.serai.camel.route;

import org.jspecify.annotations.NullMarked;
