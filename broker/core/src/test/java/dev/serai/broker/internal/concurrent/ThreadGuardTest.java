package dev.serai.broker.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThreadGuardTest {
    private final List<Throwable> events = new ArrayList<>();

    @Test
    void tellsTheUncaughtExceptionHandlerBeforeThePartShutsDown() throws InterruptedException {
        ThreadGuard guard = new ThreadGuard("The broker", events::add);
        Error cause = new StackOverflowError("deep");
        run(guard.guarded(() -> {}));
        assertThat(guard.failure()).isNull();

        run(guard.guarded(() -> {
            throw cause;
        }));

        assertThat(events).hasExactlyElementsOfTypes(FatalThreadError.class, BrokerException.class);
        assertThat(events).extracting(Throwable::getCause).containsOnly(cause);
        assertThat(guard.failure())
                .hasMessage("The broker is down until it is started again: its thread worker failed with"
                        + " java.lang.StackOverflowError: deep.")
                .returns(Code.UNAVAILABLE, BrokerException::code);
    }

    @Test
    void keepsTheFirstCause() throws InterruptedException {
        ThreadGuard guard = new ThreadGuard("The broker", events::add);

        run(() -> guard.fail(new IllegalStateException("first")));
        run(() -> guard.fail(new IllegalStateException("second")));

        assertThat(events).hasSize(2);
        assertThat(guard.failure()).hasRootCauseMessage("first");
    }

    @Test
    void shutsDownAgainIfThereWasNoMemoryForIt() throws InterruptedException {
        List<BrokerException> attempts = new ArrayList<>();
        ThreadGuard guard = new ThreadGuard("The broker", why -> {
            attempts.add(why);
            if (attempts.size() == 1) {
                throw new OutOfMemoryError();
            }
        });

        run(() -> guard.fail(new OutOfMemoryError()));

        assertThat(attempts).hasSize(2);
    }

    private void run(Runnable work) throws InterruptedException {
        Thread thread = ThreadGuard.daemon("worker", work);
        thread.setUncaughtExceptionHandler((failed, e) -> events.add(e));
        thread.start();
        thread.join();
    }
}
