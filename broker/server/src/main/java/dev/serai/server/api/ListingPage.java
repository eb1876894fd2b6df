package dev.serai.server.api;

import static dev.serai.server.api.Statuses.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import dev.serai.broker.BrokerException;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;

/**
 * One page of a listing. Its token names the listing and the last item given, so that it survives a restart, and no
 * item is skipped or repeated when others are created or deleted between pages.
 */
record ListingPage<T extends Message>(List<T> items, String nextToken) {

    private static final int DEFAULT_SIZE = 100;
    private static final int MAX_SIZE = 1_000;

    /** The page that a caller asks for. {@code listing} is any text that is different for each listing. */
    record Request(String listing, int size, String token) {

        Request {
            Limits.checkRange("page_size", size, 0, MAX_SIZE);
        }

        /** The page of items that are sorted by name. */
        <T extends Message> ListingPage<T> of(List<T> all, Function<T, String> name) {
            String last = lastKey();
            return first(
                    all.stream()
                            .filter(item -> name.apply(item).compareTo(last) > 0)
                            .toList(),
                    name);
        }

        /** The page of items in some other order, where the last one given must still exist. */
        <T extends Message> ListingPage<T> ofUnsorted(List<T> all, Function<T, String> key) {
            int start = all.stream().map(key).toList().indexOf(lastKey()) + 1;
            if (start == 0 && !token.isEmpty()) {
                throw invalid("page_token continues from something that has been deleted: list from the start.");
            }
            return first(all.subList(start, all.size()), key);
        }

        private <T extends Message> ListingPage<T> first(List<T> rest, Function<T, String> key) {
            int most = Math.min(rest.size(), size == 0 ? DEFAULT_SIZE : size);
            int count = 0;
            for (long bytes = 0; count < most; count++) {
                bytes += rest.get(count).getSerializedSize();
                if (count > 0 && bytes > Limits.MAX_RESPONSE_BYTES) {
                    break;
                }
            }
            String next = count == rest.size() ? "" : tokenAfter(key.apply(rest.get(count - 1)));
            return new ListingPage<>(rest.subList(0, count), next);
        }

        private String tokenAfter(String key) {
            return Base64.getUrlEncoder().withoutPadding().encodeToString((listing + " " + key).getBytes(UTF_8));
        }

        private String lastKey() {
            if (token.isEmpty()) {
                return "";
            }
            String text;
            try {
                text = new String(Base64.getUrlDecoder().decode(token), UTF_8);
            } catch (IllegalArgumentException notBase64) {
                throw foreignToken();
            }
            if (!text.startsWith(listing + " ")) {
                throw foreignToken();
            }
            return text.substring(listing.length() + 1);
        }

        private static BrokerException foreignToken() {
            return invalid("page_token did not come from this listing: pass its next_page_token unchanged.");
        }
    }
}
