/** The commands that list, create and delete topics, subscriptions and snapshots. */
@NullMarked
package dev.serai.app.client.resources;

import org.jspecify.annotations.NullMarked;
