package dev.serai.remote;

import static com.google.common.util.concurrent.MoreExecutors.directExecutor;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.api.core.ApiFuture;
import com.google.api.core.ApiFutureCallback;
import com.google.api.core.ApiFutures;
import com.google.api.core.ListenableFutureToApiFuture;
import com.google.api.gax.batching.BatchingSettings;
import com.google.api.gax.core.CredentialsProvider;
import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.api.gax.core.FixedExecutorProvider;
import com.google.api.gax.grpc.GrpcCallContext;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.retrying.RetrySettings;
import com.google.api.gax.rpc.ApiCallContext;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.api.gax.rpc.StatusCode;
import com.google.api.gax.rpc.StubSettings;
import com.google.api.gax.rpc.UnaryCallSettings;
import com.google.api.gax.rpc.UnaryCallable;
import com.google.cloud.pubsub.v1.stub.PublisherStub;
import com.google.cloud.pubsub.v1.stub.PublisherStubSettings;
import com.google.cloud.pubsub.v1.stub.SchemaServiceStub;
import com.google.cloud.pubsub.v1.stub.SchemaServiceStubSettings;
import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.cloud.pubsub.v1.stub.SubscriberStubSettings;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.concurrent.Callbacks;
import dev.serai.broker.internal.text.Secrets;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Google's stubs on a channel to one server. Their calls are retried until the address's timeout. */
final class Connection {

    private static final Duration FIRST_RETRY = Duration.ofMillis(50);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(2);

    /** As in Google's publisher. Each further try has four times as long, which lets a large request through. */
    private static final Duration FIRST_TRY = Duration.ofSeconds(5);

    private static final int PAGE_SIZE = 1_000;

    final Address address;
    final Channels channels;
    final PublisherStub publisher;
    final SubscriberStub subscriber;
    final SchemaServiceStub schemas;
    final Callbacks callbacks = new Callbacks();

    /** Runs retries and lease renewals, so nothing on it may block. */
    final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
            .setNameFormat("serai-remote")
            .setDaemon(true)
            .build());

    private final ManagedChannel channel;
    private final Reachability reachability;
    private final Pending calls = new Pending();
    private final Pending answers = new Pending();
    private final AtomicBoolean closing = new AtomicBoolean();
    private volatile boolean closed;

    Connection(Address address, Channels channels, CredentialsProvider provider) {
        this.address = address;
        this.channels = channels;
        CredentialsProvider credentials = resolve(provider);
        channel = channels.open();
        PublisherStubSettings.Builder publishing = PublisherStubSettings.newBuilder();
        publishing
                .publishSettings()
                .setBatchingSettings(
                        BatchingSettings.newBuilder().setIsEnabled(false).build());
        SubscriberStubSettings.Builder subscribing = SubscriberStubSettings.newBuilder();
        SchemaServiceStubSettings.Builder describing = SchemaServiceStubSettings.newBuilder();
        configure(publishing, publishing.unaryMethodSettingsBuilders(), credentials);
        configure(subscribing, subscribing.unaryMethodSettingsBuilders(), credentials);
        configure(describing, describing.unaryMethodSettingsBuilders(), credentials);
        Stream.of(
                        publishing.getTopicSettings(),
                        publishing.listTopicsSettings(),
                        publishing.listTopicSubscriptionsSettings(),
                        subscribing.getSubscriptionSettings(),
                        subscribing.listSubscriptionsSettings(),
                        subscribing.getSnapshotSettings(),
                        subscribing.listSnapshotsSettings(),
                        describing.getSchemaSettings(),
                        describing.listSchemasSettings(),
                        describing.listSchemaRevisionsSettings())
                .forEach(this::retryIfHung);
        // A Serai that is slow to answer a publish is making it wait for room, and a second try would store it twice.
        if (address.isGoogle()) {
            retryIfHung(publishing.publishSettings());
        }
        try {
            publisher = publishing.build().createStub();
            subscriber = subscribing.build().createStub();
            schemas = describing.build().createStub();
        } catch (IOException e) {
            channel.shutdownNow();
            timer.shutdownNow();
            throw new BrokerException(Code.INTERNAL, "Google's client cannot be set up: " + e.getMessage(), e);
        }
        reachability = Reachability.watch(address, channel, timer);
    }

    /** Makes a call. Its future completes on a thread of gRPC's, so it is for this package alone. */
    <Q, R> CompletableFuture<R> call(UnaryCallable<Q, R> method, Q request) {
        CompletableFuture<R> response = calls.add(new CompletableFuture<>());
        if (closed) {
            response.completeExceptionally(Failures.closed());
            return response;
        }
        ApiFutureCallback<R> relay = new ApiFutureCallback<>() {
            @Override
            public void onSuccess(R result) {
                response.complete(result);
            }

            @Override
            public void onFailure(Throwable failure) {
                response.completeExceptionally(Failures.of(address, failure));
            }
        };
        try {
            ApiFutures.addCallback(method.futureCall(request), relay, directExecutor());
        } catch (RuntimeException e) {
            relay.onFailure(e);
        }
        return response;
    }

    /** A {@link #call} with no retry. */
    <Q, R> CompletableFuture<R> callOnce(UnaryCallable<Q, R> method, Duration timeout, Q request) {
        return call(
                method.withDefaultCallContext(GrpcCallContext.createDefault()
                        .withRetryableCodes(Set.of())
                        .withTimeoutDuration(timeout)),
                request);
    }

    /** A {@link #call} of a method that Google's stubs lack, with no retry. */
    <Q, R> CompletableFuture<R> callOnce(MethodDescriptor<Q, R> method, CallOptions options, Q request) {
        return call(
                new UnaryCallable<Q, R>() {
                    @Override
                    public ApiFuture<R> futureCall(Q sent, ApiCallContext context) {
                        return new ListenableFutureToApiFuture<>(
                                ClientCalls.futureUnaryCall(channel.newCall(method, options), sent));
                    }
                },
                request);
    }

    /** Reads every page of a listing. The request is built from a page's size and token. */
    <Q, R, T> CompletableFuture<List<T>> list(
            UnaryCallable<Q, R> method,
            BiFunction<Integer, String, Q> request,
            Function<R, List<T>> items,
            Function<R, String> nextToken) {
        List<T> all = new ArrayList<>();
        return new Function<String, CompletableFuture<List<T>>>() {
            @Override
            public CompletableFuture<List<T>> apply(String token) {
                return call(method, request.apply(PAGE_SIZE, token)).thenCompose(page -> {
                    all.addAll(items.apply(page));
                    String next = nextToken.apply(page);
                    return next.isEmpty() ? completedFuture(all) : apply(next);
                });
            }
        }.apply("");
    }

    /** Runs a user's call, and answers as a {@link Broker} must: with a plain failure, on a thread that may block. */
    <T extends @Nullable Object> CompletableFuture<T> answer(Supplier<CompletableFuture<T>> call) {
        return attempt(() -> {
            CompletableFuture<T> answer = new CompletableFuture<>();
            var unused = awaitedAtClose(call.get())
                    .whenCompleteAsync(
                            (result, failure) -> {
                                if (failure == null) {
                                    answer.complete(result);
                                } else {
                                    answer.completeExceptionally(Failures.of(address, failure));
                                }
                            },
                            callbacks);
            return answer;
        });
    }

    /** An {@link #answer} with no result. */
    CompletableFuture<Void> confirm(Supplier<CompletableFuture<?>> call) {
        return answer(() -> call.get().thenRun(() -> {}));
    }

    /** Turns a refusal on the caller's thread into a failed future, like any other. */
    <T extends @Nullable Object> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> call) {
        try {
            return closing.get() ? failedFuture(Failures.closed()) : call.get();
        } catch (BrokerException refusal) {
            return failedFuture(refusal);
        }
    }

    @CanIgnoreReturnValue
    <T extends @Nullable Object> CompletableFuture<T> awaitedAtClose(CompletableFuture<T> work) {
        return answers.add(work);
    }

    BrokerHealth health() {
        return closing.get() ? new BrokerHealth(BrokerHealth.State.DOWN, Failures.CLOSED) : reachability.health();
    }

    /** Refuses users' calls from now on, and tells whether this call was the one that did that. */
    boolean beginClose() {
        return closing.compareAndSet(false, true);
    }

    /** Waits for the calls already made, unless the server is out of reach. */
    void finishCalls() {
        var unused = CompletableFuture.anyOf(answers.finished(), reachability.whenLost())
                .completeOnTimeout(null, address.timeout().toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        calls.fail(Failures.closed());
        timer.shutdownNow();
        channel.shutdownNow();
        callbacks.retire();
    }

    private static CredentialsProvider resolve(CredentialsProvider provider) {
        try {
            return FixedCredentialsProvider.create(provider.getCredentials());
        } catch (IOException e) {
            throw new BrokerException(
                    Code.UNAUTHENTICATED,
                    "google: needs application default credentials: run 'gcloud auth application-default login', or"
                            + " set GOOGLE_APPLICATION_CREDENTIALS. " + Secrets.mask(String.valueOf(e.getMessage())),
                    e);
        }
    }

    private void configure(
            StubSettings.Builder<?, ?> stub,
            List<UnaryCallSettings.Builder<?, ?>> methods,
            CredentialsProvider credentials) {
        stub.setCredentialsProvider(credentials);
        stub.setTransportChannelProvider(FixedTransportChannelProvider.create(GrpcTransportChannel.create(channel)));
        stub.setBackgroundExecutorProvider(FixedExecutorProvider.create(timer));
        RetrySettings retries = RetrySettings.newBuilder()
                .setInitialRetryDelayDuration(FIRST_RETRY)
                .setRetryDelayMultiplier(2)
                .setMaxRetryDelayDuration(LONGEST_RETRY)
                .setLogicalTimeout(address.timeout())
                .build();
        methods.forEach(method -> method.setRetrySettings(retries));
    }

    /** For a method that is safe to repeat, keeps one call that hangs from using up the whole timeout. */
    private void retryIfHung(UnaryCallSettings.Builder<?, ?> method) {
        if (address.timeout().compareTo(FIRST_TRY) > 0) {
            Set<StatusCode.Code> codes = EnumSet.of(StatusCode.Code.DEADLINE_EXCEEDED);
            codes.addAll(method.getRetryableCodes());
            method.setRetryableCodes(codes);
            method.setRetrySettings(method.getRetrySettings().toBuilder()
                    .setInitialRpcTimeoutDuration(FIRST_TRY)
                    .setRpcTimeoutMultiplier(4)
                    .build());
        }
    }
}
