package dev.serai.server.push;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Decides which attributes may become HTTP headers. A publisher must not be able to change how the request is framed,
 * routed or authenticated.
 */
final class AttributeHeaders {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]+");
    private static final CharMatcher VALUE = CharMatcher.inRange(' ', '~');

    private static final Set<String> RESERVED = Set.of(
            "authorization",
            "connection",
            "content-length",
            "cookie",
            "expect",
            "forwarded",
            "host",
            "http2-settings",
            "keep-alive",
            "proxy",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade",
            "via",
            "x-method-override",
            "x-original-url",
            "x-real-ip",
            "x-rewrite-url",
            "x-serverless-authorization");

    /** Camel's HTTP consumers turn headers into Camel's own, some of which control a route. */
    private static final List<String> RESERVED_PREFIXES =
            List.of("proxy-", "x-forwarded-", "x-goog-", "x-http-method", "camel", "org.apache.camel.");

    private AttributeHeaders() {}

    static boolean allowsName(String name) {
        // CGI and interfaces like it read an underscore as a dash.
        String plain = Ascii.toLowerCase(name).replace('_', '-');
        return NAME.matcher(name).matches()
                && !RESERVED.contains(plain)
                && RESERVED_PREFIXES.stream().noneMatch(plain::startsWith);
    }

    static boolean allowsValue(String value) {
        return VALUE.matchesAllOf(value);
    }
}
