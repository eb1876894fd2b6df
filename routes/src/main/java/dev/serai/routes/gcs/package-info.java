/** The bridge that reports changes to a Cloud Storage bucket, or to a local folder that is used as one. */
@NullMarked
package dev.serai.routes.gcs;

import org.jspecify.annotations.NullMarked;
