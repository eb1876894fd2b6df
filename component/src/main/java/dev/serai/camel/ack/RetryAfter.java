package dev.serai.camel.ack;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.message.HeaderNames;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.util.Date;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.util.TimeUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * What the header {@code CamelPubsubRetryAfter} asks for: the next attempt waits for both a delay and a time. The header
 * takes the values of HTTP's {@code Retry-After}, so a bare number is seconds.
 */
record RetryAfter(Duration delay, Instant time) {

    private static final Logger LOG = SummarizingLogger.of(RetryAfter.class);
    private static final int MAX_SHOWN_CHARS = 100;
    private static final Pattern SECONDS = Pattern.compile("\\d+(\\.\\d+)?(E-?\\d+)?");

    /** Camel's parser reads most other texts as zero. */
    private static final Pattern WITH_UNITS = Pattern.compile("(\\d{1,9}(ms|[dhms])){1,5}");

    /** HTTP's date, its two obsolete forms, and RFC 3339. */
    private static final DateTimeFormatter TIMES = new DateTimeFormatterBuilder()
            .appendOptional(DateTimeFormatter.RFC_1123_DATE_TIME)
            .appendPattern("[EEEE, dd-MMM-uu HH:mm:ss 'GMT'][EEE MMM ppd HH:mm:ss uuuu]")
            .appendOptional(DateTimeFormatter.ISO_OFFSET_DATE_TIME)
            .toFormatter(Locale.US)
            .withZone(ZoneOffset.UTC);

    /**
     * Null if the exchange has no such header, or one that cannot be read. That is logged, since the exchange has
     * failed already.
     */
    static @Nullable RetryAfter of(Exchange exchange) {
        Object value = exchange.getMessage().getHeader(HeaderNames.RETRY_AFTER);
        try {
            return value == null ? null : parse(value);
        } catch (DateTimeException | IllegalArgumentException | ArithmeticException unreadable) {
            LOG.warn(
                    "The header {} is '{}', so the subscription's backoff applies. Give seconds, a duration such as"
                            + " 1m30s, or an HTTP date.",
                    HeaderNames.RETRY_AFTER,
                    Ascii.truncate(Secrets.mask(String.valueOf(value)), MAX_SHOWN_CHARS, "..."));
            return null;
        }
    }

    /** One that honours both. */
    static @Nullable RetryAfter later(@Nullable RetryAfter one, @Nullable RetryAfter other) {
        if (one == null || other == null) {
            return one == null ? other : one;
        }
        return new RetryAfter(Comparators.max(one.delay, other.delay), Comparators.max(one.time, other.time));
    }

    /** The wait from now. It is capped and not refused, since it may come from another system. */
    Duration from(Instant now) {
        Duration untilTime = time.isAfter(now) ? Duration.between(now, time) : Duration.ZERO;
        return Comparators.min(Comparators.max(delay, untilTime), Delivery.MAX_RETRY_DELAY);
    }

    @SuppressWarnings("JavaUtilDate") // Some HTTP clients give one.
    private static @Nullable RetryAfter parse(Object value) {
        if (value instanceof Duration delay) {
            return after(delay);
        }
        if (value instanceof TemporalAccessor time) {
            return at(Instant.from(time));
        }
        if (value instanceof Date date) {
            return at(Instant.ofEpochMilli(date.getTime()));
        }
        // Simple gives an empty text for a header that the response did not have.
        String text = value.toString().strip();
        return text.isEmpty() ? null : parse(text);
    }

    private static RetryAfter parse(String text) {
        if (SECONDS.matcher(text).matches()) {
            return after(Duration.ofMillis(Math.round(Double.parseDouble(text) * 1_000)));
        }
        if (WITH_UNITS.matcher(text).matches()) {
            return after(TimeUtils.toDuration(text));
        }
        if (text.startsWith("P")) {
            return after(Duration.parse(text));
        }
        return at(TIMES.parse(text, Instant::from));
    }

    /** A delay that is negative was computed from a time that has passed, and counts as zero. */
    private static RetryAfter after(Duration delay) {
        return new RetryAfter(delay, Instant.MIN);
    }

    private static RetryAfter at(Instant time) {
        return new RetryAfter(Duration.ZERO, time);
    }
}
