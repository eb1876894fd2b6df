/** A stand-in for Google Cloud Pub/Sub, for the tests of several modules. */
@NullMarked
package dev.serai.interop.google;

import org.jspecify.annotations.NullMarked;
