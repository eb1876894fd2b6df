package dev.serai.camel.declare;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnservedPushWarningTest extends RouteTestSupport {

    @Test
    void aPushSubscriptionWithNoServerIsReportedAtTheStart(@TempDir Path folder) throws Exception {
        List<String> logged = new CopyOnWriteArrayList<>();
        Logger log = Logger.getLogger(UnservedPushWarning.class.getName());
        log.setFilter(record -> logged.add(record.getMessage()));
        Path file = Files.writeString(folder.resolve("serai.yaml"), """
                topics:
                  orders:
                    subscriptions:
                      archive:
                      hook: {pushConfig: {pushEndpoint: "http://localhost/in"}}
                """);
        component().setTopology(file.toString());

        camel.start();

        eventually(() -> !logged.isEmpty());
        log.setFilter(null);
        assertThat(logged).singleElement().asString().contains(subscription("hook"), "listen");
    }
}
