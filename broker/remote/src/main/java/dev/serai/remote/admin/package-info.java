/** The administrative calls: topics, subscriptions, schemas, snapshots, and the Admin API of another Serai. */
@NullMarked
package dev.serai.remote.admin;

import org.jspecify.annotations.NullMarked;
