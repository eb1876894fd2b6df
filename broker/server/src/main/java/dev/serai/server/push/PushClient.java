package dev.serai.server.push;

import static com.google.common.base.Preconditions.checkState;

import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.io.IOException;
import org.apache.hc.client5.http.DnsResolver;
import org.apache.hc.client5.http.async.AsyncExecCallback;
import org.apache.hc.client5.http.async.AsyncExecChain;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.ChainElement;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.client5.http.impl.routing.DefaultRoutePlanner;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.apache.hc.core5.http.nio.AsyncRequestProducer;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.slf4j.Logger;

/**
 * A non-blocking HTTP client with no redirects, retries, cookies or proxy. It uses Apache's client, because the JDK's
 * has no way to check the address that it connects to.
 */
final class PushClient implements AutoCloseable {

    private static final Logger LOG = SummarizingLogger.of(PushClient.class);

    private static final String CALL_ATTRIBUTE = PushCall.class.getName();

    /** Common servers close an idle connection after five seconds, which could fail a request and use an attempt. */
    private static final TimeValue MAX_IDLE = TimeValue.ofSeconds(2);

    private final CloseableHttpAsyncClient http;
    private volatile boolean closed;

    PushClient(DnsResolver dns, ThreadGuard guard) {
        http = HttpAsyncClients.custom()
                .setConnectionManager(PoolingAsyncClientConnectionManagerBuilder.create()
                        .setDnsResolver(new FilteringDnsResolver(dns))
                        // SharedWindow limits them. The pool's own limit would let a slow endpoint hold up the others.
                        .setPoolConcurrencyPolicy(PoolConcurrencyPolicy.LAX)
                        .setMaxConnPerRoute(Integer.MAX_VALUE)
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(Timeout.ofSeconds(10))
                                .build())
                        .setDefaultTlsConfig(TlsConfig.custom()
                                .setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_1)
                                .build())
                        .build())
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(Math.min(4, Runtime.getRuntime().availableProcessors()))
                        .build())
                .setThreadFactory(
                        work -> ThreadGuard.daemon("serai-push-io", guard.guarded(() -> runUntilClosed(work))))
                .setIoReactorExceptionCallback(this::reactorFailed)
                .setHttp1Config(Http1Config.custom()
                        .setMaxLineLength(16 << 10)
                        .setMaxHeaderCount(200)
                        .build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        // The ack deadline is the only limit.
                        .setResponseTimeout(Timeout.ofHours(1))
                        .setContentCompressionEnabled(false)
                        .setProtocolUpgradeEnabled(false)
                        .setAuthenticationEnabled(false)
                        .build())
                .setRoutePlanner(new DefaultRoutePlanner(null))
                .setKeepAliveStrategy((response, context) -> MAX_IDLE)
                .evictExpiredConnections()
                .addExecInterceptorAfter(ChainElement.CONNECT.name(), "connected", PushClient::connected)
                .setUserAgent("Serai")
                .disableRedirectHandling()
                .disableAutomaticRetries()
                .disableCookieManagement()
                .disableAuthCaching()
                .disableConnectionState()
                .build();
        http.start();
    }

    /** Resolves the host name on this thread, which may block. The rest happens on other threads. */
    void send(AsyncRequestProducer request, PushCall call) {
        HttpClientContext context = HttpClientContext.create();
        context.setAttribute(CALL_ATTRIBUTE, call);
        var unused = http.execute(request, call, context, null);
    }

    @Override
    public void close() {
        closed = true;
        http.close(CloseMode.IMMEDIATE);
    }

    /** The client does not replace a thread that ends, and goes on giving it connections. */
    private void runUntilClosed(Runnable work) {
        work.run();
        checkState(closed, "The HTTP client has stopped");
    }

    /** An immediate close takes the selectors away from the client's threads, which then report that as a failure. */
    private void reactorFailed(Exception failure) {
        if (!closed) {
            LOG.error("The HTTP client for push failed.", failure);
        }
    }

    private static void connected(
            HttpRequest request,
            AsyncEntityProducer body,
            AsyncExecChain.Scope scope,
            AsyncExecChain chain,
            AsyncExecCallback callback)
            throws HttpException, IOException {
        if (scope.clientContext.getAttribute(CALL_ATTRIBUTE) instanceof PushCall call
                && call.connected(scope.execRuntime::discardEndpoint)) {
            chain.proceed(request, body, scope, callback);
        } else {
            callback.failed(new IOException("The request is no longer wanted"));
        }
    }
}
