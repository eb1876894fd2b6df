/** What any node does for an operator: reports, seeks, snapshots, redrives and single dead letters. */
@NullMarked
package dev.serai.kafka.admin;

import org.jspecify.annotations.NullMarked;
