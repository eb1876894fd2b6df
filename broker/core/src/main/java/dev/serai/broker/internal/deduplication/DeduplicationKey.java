package dev.serai.broker.internal.deduplication;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.time.Duration;

/**
 * A key by which a consumer recognizes duplicate messages.
 *
 * @param digest the SHA-256 of the key's text, which has a fixed size and keeps the user's text off the disk
 * @param retention how long the key is remembered after its message was processed
 */
public record DeduplicationKey(HashCode digest, Duration retention) {

    public static DeduplicationKey of(String text, Duration retention) {
        return new DeduplicationKey(Hashing.sha256().hashString(text, UTF_8), requireNonNull(retention));
    }
}
