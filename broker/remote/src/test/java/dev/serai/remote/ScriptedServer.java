package dev.serai.remote;

import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.OAuth2Credentials;
import com.google.common.collect.Lists;
import com.google.common.net.InetAddresses;
import com.google.protobuf.Empty;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.GetSubscriptionRequest;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsResponse;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.remote.connection.BrokerAddress;
import dev.serai.remote.connection.ChannelFactory;
import dev.serai.remote.connection.ServerConnection;
import io.grpc.HandlerRegistry;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.LinkedBlockingQueue;

/** Stands in for Google on a loopback port. It records what it is sent, and answers as the test says. */
final class ScriptedServer implements AutoCloseable {

    /** A publish that waits for its answer. */
    record Publish(PublishRequest request, StreamObserver<PublishResponse> answer) {

        List<String> texts() {
            return Lists.transform(
                    request.getMessagesList(), message -> message.getData().toStringUtf8());
        }

        /** Gives each message its own text as its id. */
        void accept() {
            reply(answer, PublishResponse.newBuilder().addAllMessageIds(texts()).build());
        }
    }

    final List<String> methods = new CopyOnWriteArrayList<>();
    final Set<String> authorizations = ConcurrentHashMap.newKeySet();
    final BlockingQueue<Publish> publishes = new LinkedBlockingQueue<>();
    final BlockingQueue<StreamObserver<StreamingPullResponse>> streams = new LinkedBlockingQueue<>();

    // In order of arrival, and without repeats: on a slow machine, a call times out and is sent again.
    final Set<String> acked = new CopyOnWriteArraySet<>();
    final Set<String> nacked = new CopyOnWriteArraySet<>();

    final List<Subscription> created = new CopyOnWriteArrayList<>();

    /** What a read gives, beside Google's own additions. With null, reads are denied. */
    volatile Subscription settings;

    /** How it refuses a method that is not Pub/Sub's. */
    volatile Status refusalOfOtherMethods = Status.UNIMPLEMENTED;

    private final Server server;

    ScriptedServer(ServerCredentials security) throws IOException {
        this(security, 0);
    }

    ScriptedServer(ServerCredentials security, int port) throws IOException {
        server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddresses.forString("127.0.0.1"), port), security)
                .maxInboundMessageSize(10_000_000)
                .addService(new Publishing())
                .addService(new Subscribing())
                .fallbackHandlerRegistry(new OtherMethods())
                .intercept(new ServerInterceptor() {
                    @Override
                    public <Q, R> ServerCall.Listener<Q> interceptCall(
                            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                        methods.add(call.getMethodDescriptor().getBareMethodName());
                        authorizations.add(
                                "" + headers.get(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER)));
                        return next.startCall(call, headers);
                    }
                })
                .build()
                .start();
    }

    int port() {
        return server.getPort();
    }

    /** Opens {@code google:} on this port, without TLS and with a dummy token. */
    Broker openAsGoogle(BrokerOptions options) {
        String location = "//127.0.0.1:" + port();
        ServerConnection connection = new ServerConnection(
                BrokerAddress.parse(BrokerAddress.Scheme.GOOGLE, location),
                new ChannelFactory(BrokerAddress.parse(BrokerAddress.Scheme.GRPC, location), options),
                FixedCredentialsProvider.create(OAuth2Credentials.create(new AccessToken("dummy", null))));
        return new RemoteBroker(connection, options);
    }

    @Override
    public void close() {
        server.shutdownNow();
    }

    private static <T> void reply(StreamObserver<T> answer, T response) {
        answer.onNext(response);
        answer.onCompleted();
    }

    private static void deny(StreamObserver<?> answer) {
        answer.onError(
                Status.PERMISSION_DENIED.withDescription("User not authorized.").asException());
    }

    private final class Publishing extends PublisherGrpc.PublisherImplBase {
        @Override
        public void publish(PublishRequest request, StreamObserver<PublishResponse> answer) {
            publishes.add(new Publish(request, answer));
        }

        @Override
        public void getTopic(GetTopicRequest request, StreamObserver<Topic> answer) {
            deny(answer);
        }

        @Override
        public void listTopicSubscriptions(
                ListTopicSubscriptionsRequest request, StreamObserver<ListTopicSubscriptionsResponse> answer) {
            deny(answer);
        }
    }

    private final class Subscribing extends SubscriberGrpc.SubscriberImplBase {
        @Override
        public void createSubscription(Subscription request, StreamObserver<Subscription> answer) {
            created.add(request);
            reply(answer, request);
        }

        @Override
        public void getSubscription(GetSubscriptionRequest request, StreamObserver<Subscription> answer) {
            if (settings == null) {
                deny(answer);
            } else if (!settings.getName().equals(request.getSubscription())) {
                answer.onError(Status.NOT_FOUND.asException());
            } else {
                reply(
                        answer,
                        settings.toBuilder()
                                .setState(Subscription.State.ACTIVE)
                                .setPushConfig(PushConfig.getDefaultInstance())
                                .setMessageRetentionDuration(Durations.fromDays(7))
                                .putLabels("goog-terraform-provisioned", "true")
                                .build());
            }
        }

        @Override
        public void acknowledge(AcknowledgeRequest request, StreamObserver<Empty> answer) {
            acked.addAll(request.getAckIdsList());
            reply(answer, Empty.getDefaultInstance());
        }

        @Override
        public void modifyAckDeadline(ModifyAckDeadlineRequest request, StreamObserver<Empty> answer) {
            if (request.getAckDeadlineSeconds() == 0) {
                nacked.addAll(request.getAckIdsList());
            }
            reply(answer, Empty.getDefaultInstance());
        }

        @Override
        public StreamObserver<StreamingPullRequest> streamingPull(StreamObserver<StreamingPullResponse> responses) {
            streams.add(responses);
            return new StreamObserver<>() {
                @Override
                public void onNext(StreamingPullRequest request) {}

                @Override
                public void onError(Throwable cancelled) {}

                @Override
                public void onCompleted() {
                    responses.onCompleted();
                }
            };
        }
    }

    private final class OtherMethods extends HandlerRegistry {
        @Override
        public ServerMethodDefinition<?, ?> lookupMethod(String name, String authority) {
            return ServerMethodDefinition.create(
                    PublisherGrpc.getPublishMethod().toBuilder()
                            .setFullMethodName(name)
                            .build(),
                    (call, headers) -> {
                        call.close(refusalOfOtherMethods, new Metadata());
                        return new ServerCall.Listener<>() {};
                    });
        }
    }
}
