package dev.serai.camel.message;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It changes the default locale")
class HeaderLocaleTest extends RouteTestSupport {

    @Test
    void secretsAndInternalHeadersStayPutInAnyCaseAndLocale() throws Exception {
        subscribe("archive", "copies");
        camel.start();
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.forLanguageTag("tr"));
        try {
            Map<String, Object> headers = new HashMap<>(Map.of("country", "JP"));
            List.of(
                            "AUTHORIZATION",
                            "proxy-authorization",
                            "COOKIE",
                            "set-cookie",
                            "x-goog-api-key",
                            "GOOGle",
                            "CAMELFileName",
                            "kafka.KEY")
                    .forEach(name -> headers.put(name, "x"));
            template().sendBodyAndHeaders("pubsub:copies", "order", headers);

            assertThat(takeOne("archive").getAttributesMap()).isEqualTo(Map.of("country", "JP"));
        } finally {
            Locale.setDefault(before);
        }
    }
}
