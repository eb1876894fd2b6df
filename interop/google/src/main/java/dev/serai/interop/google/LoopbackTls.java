package dev.serai.interop.google;

import static com.google.common.base.Preconditions.checkState;

import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;

/**
 * A self-signed certificate for 127.0.0.1.
 *
 * @param server what a server presents
 * @param keyStore a JKS file with the key and the certificate, for a server or client that needs one
 * @param certificate the PEM file that its clients trust, with CRLF line ends
 */
public record LoopbackTls(ServerCredentials server, Path keyStore, Path certificate) {

    /** The one of this JVM, since making one takes a second. */
    public static final LoopbackTls SHARED = generate();

    /** The password of the key store. */
    public static final String PASSWORD = "for-tests-only";

    private static LoopbackTls generate() {
        try {
            Path folder = Files.createTempDirectory("loopback-tls");
            Path store = folder.resolve("server.jks");
            Path pem = folder.resolve("trusted.pem");
            List.of(folder, store, pem).forEach(path -> path.toFile().deleteOnExit());
            List<String> keytool = new ArrayList<>();
            keytool.add(
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
            keytool.addAll(List.of("-genkeypair", "-alias", "server", "-keyalg", "EC", "-dname", "CN=loopback"));
            keytool.addAll(List.of("-ext", "SAN=IP:127.0.0.1", "-keystore", store.toString(), "-storepass", PASSWORD));
            // Every Kafka client opens the store, and the default type spends much time on deriving a key.
            keytool.addAll(List.of("-storetype", "JKS", "-keypass", PASSWORD));
            checkState(new ProcessBuilder(keytool).start().onExit().join().exitValue() == 0, "keytool failed");

            KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
            byte[] certificate = keys.getCertificate("server").getEncoded();
            Files.writeString(
                    pem,
                    "-----BEGIN CERTIFICATE-----\r\n" + Base64.getMimeEncoder().encodeToString(certificate)
                            + "\r\n-----END CERTIFICATE-----\r\n");
            KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            managers.init(keys, PASSWORD.toCharArray());
            return new LoopbackTls(
                    TlsServerCredentials.newBuilder()
                            .keyManager(managers.getKeyManagers())
                            .build(),
                    store,
                    pem);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("Cannot make a certificate", e);
        }
    }
}
