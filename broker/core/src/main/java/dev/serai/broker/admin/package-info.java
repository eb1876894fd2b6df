/** The operations that Pub/Sub's API lacks: reports, the reasons why a subscription is stuck, redrives and backups. */
@NullMarked
package dev.serai.broker.admin;

import org.jspecify.annotations.NullMarked;
