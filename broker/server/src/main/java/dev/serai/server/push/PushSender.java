package dev.serai.server.push;

import com.google.common.util.concurrent.MoreExecutors;
import dev.serai.broker.Delivery;
import dev.serai.server.api.PendingPublishes;
import java.io.IOException;
import java.util.concurrent.Executor;

/** Sends the requests of one push subscription. The steps that may block run on one worker thread at a time. */
final class PushSender {

    private final PushClient client;
    private final PendingPublishes pendingPublishes;

    /** Gets tokens and resolves host names. */
    private final Executor worker;

    PushSender(PushClient client, PendingPublishes pendingPublishes, Executor workers) {
        this.client = client;
        this.pendingPublishes = pendingPublishes;
        worker = MoreExecutors.newSequentialExecutor(workers);
    }

    /** Returns at once. The call gets the result. */
    void send(PushRequestFactory requests, Delivery delivery, PushCall call) {
        var unused = pendingPublishes
                .whenDeliverable(requests.subscription().getTopic(), delivery.message())
                .thenRunAsync(() -> sendNow(requests, delivery, call), worker);
    }

    private void sendNow(PushRequestFactory requests, Delivery delivery, PushCall call) {
        try {
            if (!call.isEnded()) {
                client.send(requests.create(delivery, call.bodyTimer()), call);
            }
        } catch (IOException | RuntimeException e) {
            call.failed(e);
        }
    }
}
