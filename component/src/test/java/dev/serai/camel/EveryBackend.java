package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Capability;
import dev.serai.broker.ManualClock;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** The component's tests of behaviour, which run on {@code memory:} by themselves, on the backend of a subclass. */
abstract class EveryBackend {

    @TempDir
    Path data;

    /** Opens an empty broker for a test. */
    abstract Broker open(RouteTestSupport test, BrokerOptions options);

    private Broker openFor(RouteTestSupport test) {
        return open(test, BrokerOptions.DEFAULTS.withClock(test.clock).withDataDirectory(data));
    }

    @Nested
    class Acknowledgement extends AcknowledgementTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Batch extends BatchTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class ConsumerLifecycle extends ConsumerLifecycleTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Copies extends CopiesTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class DeadLetter extends DeadLetterTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Declaration extends DeclarationTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Deduplication extends DeduplicationTest {
        @BeforeEach
        void isRefusedByNameWhereItCannotWork() {
            if (!can(Capability.DEDUPLICATION)) {
                assertThat(refusal(() ->
                                start(r -> r.from(BILLING + "&deduplicate=true").log("order"))))
                        .contains("cannot deduplicate");
                abort("This backend refuses deduplication");
            }
        }

        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class HandOff extends HandOffTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class HeaderMapping extends HeaderMappingTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Polling extends PollingTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class Producer extends ProducerTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }

    @Nested
    class RouteControl extends RouteControlTest {
        @Override
        protected Broker openBroker(ManualClock clock) {
            return openFor(this);
        }
    }
}
