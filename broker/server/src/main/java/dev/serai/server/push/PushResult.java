package dev.serai.server.push;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.server.push.RequestCounts.ResponseClass;
import java.util.Set;

/**
 * How a push request ended.
 *
 * @param reason a sentence for the log and the dead letter, which never holds the endpoint's path or query
 */
record PushResult(ResponseClass response, String reason) {

    private static final Set<Integer> ACKS = Set.of(102, 200, 201, 202, 204);
    private static final int MAX_CAUSE_CHARS = 300;

    enum Kind {
        ACKED,
        /** The request reached the endpoint, so it uses a delivery attempt. */
        FAILED,
        /** There was no connection, so it uses no delivery attempt. */
        NOT_SENT
    }

    static PushResult of(int status) {
        ResponseClass response =
                switch (status / 100) {
                    case 4 -> ResponseClass.REMOTE_SERVER_4XX;
                    case 5 -> ResponseClass.REMOTE_SERVER_5XX;
                    default -> ACKS.contains(status) ? ResponseClass.ACK : ResponseClass.OTHER_STATUS;
                };
        return new PushResult(response, "The push endpoint answered " + status + ".");
    }

    Kind kind() {
        return switch (response) {
            case ACK -> Kind.ACKED;
            case UNREACHABLE -> Kind.NOT_SENT;
            default -> Kind.FAILED;
        };
    }

    static String describe(Throwable failure) {
        Throwable root = Throwables.getRootCause(failure);
        String text = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        return Ascii.truncate(Secrets.mask(text).replaceAll("\\s+", " "), MAX_CAUSE_CHARS, "...");
    }
}
